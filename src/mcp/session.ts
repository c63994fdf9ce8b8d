import { once } from 'node:events'
import { pathToFileURL } from 'node:url'
import {
  Client,
  SdkHttpError,
  StreamableHTTPClientTransport,
  type Transport,
  UnauthorizedError,
} from '@modelcontextprotocol/client'
import { describeError } from '../errors/errors.ts'
import type { Guard } from '../process/guard.ts'
import type { Workspace } from '../process/workspace.ts'
import type { JsonObject } from '../text/json.ts'
import { describeDeath } from './config.ts'
import type { Endpoint } from './endpoint.ts'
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
  if (endpoint.transport === 'http') {
    const transport = new StreamableHTTPClientTransport(new URL(endpoint.url), {
      requestInit: { headers: endpoint.headers },
    })
    const useAndLeave: Use<T> = (client) => use(client).finally(() => transport.terminateSession().catch(() => {}))
    return converse(transport, 'auto', caller, useAndLeave, signal)
  }
  const { command, args, env } = endpoint
  const { workspace } = caller
  const launch = { command, args, env: { ...workspace.env, ...env }, cwd: workspace.workDir }
  let transport = new GuardedTransport(guard, launch)
  let connected = false
  try {
    return await converse(
      transport,
      'auto',
      caller,
      (client) => {
        connected = true
        return use(client)
      },
      signal,
    ).catch((error) => {
      if (connected || signal.aborted) throw error
      // Servers on some SDKs exit, or stay silent, when anything comes before `initialize`.
      transport = new GuardedTransport(guard, launch)
      return converse(transport, 'legacy', caller, use, signal)
    })
  } catch (error) {
    throw transport.died ? new Error(`The server ${describeDeath(transport.died, workspace.workDir)}`) : error
  }
}

async function converse<T>(
  transport: Transport,
  mode: 'auto' | 'legacy',
  { workspace, capabilities }: Caller,
  use: Use<T>,
  signal: AbortSignal,
): Promise<T> {
  // Servers show some tools only to clients with certain capabilities, or on the newest protocol revision.
  const client = new Client(
    { name: 'vitest-trials', version: '1' },
    {
      capabilities,
      versionNegotiation: { mode, probe: transport instanceof GuardedTransport ? { timeoutMs: DISCOVER_MS } : {} },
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
    return await Promise.race([client.connect(transport).then(() => use(client)), aborted])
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
  return `${origin} refused the credentials (HTTP ${status}).\nGive the arm a valid static "bearer" or "headers". Browser OAuth cannot run unattended.`
}
