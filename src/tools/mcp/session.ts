import { once } from 'node:events'
import { pathToFileURL } from 'node:url'
import {
  Client,
  SdkHttpError,
  SSEClientTransport,
  StreamableHTTPClientTransport,
  type Transport,
  UnauthorizedError,
} from '@modelcontextprotocol/client'
import { type Endpoint, SIGN_IN } from '../../core/endpoint.ts'
import { describeError } from '../../system/errors.ts'
import type { Guard } from '../../system/process/guard.ts'
import type { Workspace } from '../../system/process/workspace.ts'
import type { JsonObject } from '../../system/text/json.ts'
import { describeDeath } from './config.ts'
import { GuardedTransport } from './stdio-transport.ts'

/** How long a server may stay silent on `server/discover` before it counts as an older one. */
const DISCOVER_MS = 5000

export type Use<T> = (client: Client) => Promise<T>

/** The agent that the client stands for. */
export interface Caller {
  workspace: Workspace
  capabilities: JsonObject
}

/** The work of `withClient`, on either transport. */
export async function holdSession<T>(
  guard: Guard,
  endpoint: Endpoint,
  caller: Caller,
  use: Use<T>,
  signal: AbortSignal,
): Promise<T> {
  let transport: Transport | undefined
  let isConnected = false
  const attempt = (mode: 'auto' | 'legacy'): Promise<T> => {
    const opened = openTransport(guard, endpoint, caller.workspace)
    transport = opened
    const useAndLeave: Use<T> = (client) => {
      isConnected = true
      return use(client).finally(
        () => opened instanceof StreamableHTTPClientTransport && opened.terminateSession().catch(() => {}),
      )
    }
    return converse(opened, { mode, timeout: endpoint.startTimeoutS * 1000 }, caller, useAndLeave, signal)
  }
  try {
    if (endpoint.transport === 'http' && endpoint.sse) return await attempt('legacy')
    return await attempt('auto').catch((error) => {
      if (isConnected || signal.aborted) throw error
      // Older servers exit, stay silent or refuse when anything comes before `initialize`.
      return attempt('legacy')
    })
  } catch (error) {
    const died = transport instanceof GuardedTransport && transport.died
    throw died ? new Error(`The server ${describeDeath(died, caller.workspace.workDir)}`) : error
  }
}

function openTransport(guard: Guard, endpoint: Endpoint, { env, workDir }: Workspace): Transport {
  if (endpoint.transport === 'stdio') {
    const { command, args } = endpoint
    return new GuardedTransport(guard, { command, args, env: { ...env, ...endpoint.env }, cwd: workDir })
  }
  const Http = endpoint.sse ? SSEClientTransport : StreamableHTTPClientTransport
  return new Http(new URL(endpoint.url), { requestInit: { headers: endpoint.headers } })
}

async function converse<T>(
  transport: Transport,
  { mode, timeout }: { mode: 'auto' | 'legacy'; timeout: number },
  { workspace, capabilities }: Caller,
  use: Use<T>,
  signal: AbortSignal,
): Promise<T> {
  // Servers show some tools only to clients with certain capabilities, or on the newest protocol revision.
  const client = new Client(
    { name: 'vitest-trials', version: '1' },
    {
      capabilities,
      versionNegotiation: { mode, probe: { timeoutMs: DISCOVER_MS } },
    },
  )
  if (capabilities.roots)
    client.setRequestHandler('roots/list', () => ({ roots: [{ uri: pathToFileURL(workspace.workDir).href }] }))
  if (capabilities.elicitation) {
    client.setRequestHandler('elicitation/create', () => {
      throw new Error('The server asked for a person, and a trial has none.')
    })
  }
  try {
    const aborted = once(signal, 'abort').then(() => Promise.reject(signal.reason))
    return await Promise.race([client.connect(transport, { timeout }).then(() => use(client)), aborted])
  } finally {
    await client.close()
    await transport.close()
  }
}

/** `lost` is how the tap's connection to the server failed, if it did. */
export function describeHttpFailure(error: unknown, url: string, lost: string | undefined): string {
  const { origin } = new URL(url)
  const status = error instanceof SdkHttpError ? error.status : error instanceof UnauthorizedError ? 401 : null
  if (status !== 401 && status !== 403) return `${origin}: ${lost ?? describeError(error)}`
  return `${origin} refused the credentials (HTTP ${status}).\n${SIGN_IN}`
}
