import { once } from 'node:events'
import { pathToFileURL } from 'node:url'
import { type Client, SdkHttpError, UnauthorizedError } from '@modelcontextprotocol/client'
import { type Endpoint, SIGN_IN } from '../../core/endpoint.ts'
import { describeError } from '../../system/errors.ts'
import { createFetch } from '../../system/network/fetch.ts'
import type { Exit } from '../../system/process/exit.ts'
import type { Guard, Guarded } from '../../system/process/guard.ts'
import type { Workspace } from '../../system/process/workspace.ts'
import type { JsonObject } from '../../system/text/json.ts'
import { describeDeath } from './config.ts'
import { DISCOVER_MS, McpClient, type Reach } from './mcp-client.ts'

type Mode = 'auto' | 'legacy'

export type Use<T> = (client: Client) => Promise<T>

/** The agent that the client stands for. */
export interface Caller {
  workspace: Workspace
  capabilities: JsonObject
  /** The handshake to try first. Default: the newest that the server knows. */
  prefers?: Mode
  /** Default: the work folder. */
  roots?: string[]
}

/** The work of `withClient`, on either transport. */
export async function holdSession<T>(
  guard: Pick<Guard, 'spawn'>,
  endpoint: Endpoint,
  caller: Caller,
  use: Use<T>,
  signal: AbortSignal,
): Promise<T> {
  const { env, workDir } = caller.workspace
  let isConnected = false
  /** How the last attempt's server ended, if it did so by itself. */
  let died = null as Exit | null
  const attempt = async (mode: Mode): Promise<T> => {
    let server: Guarded | undefined
    let exit: Exit | null = null
    const launch: Reach['launch'] = ({ command, args = [], env: own }, onOutput) => {
      server = guard.spawn({ command, args, env: { ...env, ...own }, cwd: workDir }, onOutput)
      void server.exited.then((ended) => {
        exit = ended
      })
      return server
    }
    const ended = new AbortController()
    const client = createClient(endpoint, { launch, fetch: createFetch(env, ended.signal) }, mode, caller)
    const talk = async (): Promise<T> => {
      await client.open({ timeout: endpoint.startTimeoutS * 1000 })
      isConnected = true
      return use(client).finally(() => client.leave())
    }
    try {
      return await Promise.race([talk(), once(signal, 'abort').then(() => Promise.reject(signal.reason))])
    } finally {
      died = exit
      await client.close()
      ended.abort()
      await server?.stop()
    }
  }
  try {
    if (endpoint.transport === 'http' && endpoint.sse) return await attempt('legacy')
    return await attempt(caller.prefers ?? 'auto').catch((error) => {
      if (isConnected || signal.aborted) throw error
      // Older servers exit, stay silent or refuse when anything comes before `initialize`.
      return attempt(caller.prefers === 'legacy' ? 'auto' : 'legacy')
    })
  } catch (error) {
    throw died ? new Error(`The server ${describeDeath(died, workDir)}`) : error
  }
}

function createClient(
  endpoint: Endpoint,
  reach: Reach,
  mode: Mode,
  { workspace, capabilities, roots = [] }: Caller,
): McpClient {
  // Servers show some tools only to clients with certain capabilities, or on the newest protocol revision.
  const versionNegotiation = { mode, probe: { timeoutMs: DISCOVER_MS } }
  const client = new McpClient('vitest-trials', endpoint, reach, { capabilities, versionNegotiation })
  if (capabilities.roots)
    client.setRequestHandler('roots/list', () => ({
      roots: (roots.length > 0 ? roots : [workspace.workDir]).map((folder) => ({ uri: pathToFileURL(folder).href })),
    }))
  if (capabilities.elicitation) {
    client.setRequestHandler('elicitation/create', () => {
      throw new Error('The server asked for a person, and a trial has none.')
    })
  }
  return client
}

/** `lost` is how the tap's connection to the server failed, if it did. */
export function describeHttpFailure(error: unknown, url: string, lost: string | undefined): string {
  const { origin } = new URL(url)
  const status = error instanceof SdkHttpError ? error.status : error instanceof UnauthorizedError ? 401 : null
  if (status !== 401 && status !== 403) return `${origin}: ${lost ?? describeError(error)}`
  return `${origin} refused the credentials (HTTP ${status}).\n${SIGN_IN}`
}
