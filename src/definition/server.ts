import type { Awaitable } from '../process/awaitable.ts'
import type { RunContext, ServiceContext } from './service.ts'

export interface ServerContext extends RunContext, Pick<ServiceContext, 'env' | 'addSecret'> {
  /** A private folder that lasts as long as the server's process. A trial's `setup` gets the trial's own. */
  stateDir: string
  /** Null in the gates, and when starting a server that lasts for the run. */
  trial: { taskId: string; trialN: number; seed: string } | null
}

export interface HttpServerContext extends ServerContext {
  /** A free loopback port for `command` to listen on. */
  port: number
}

export interface StdioConfig {
  /** The executable. A path that starts with `./` or `../` is relative to the experiment file, here and in `args`. */
  command: string
  args?: string[]
  env?: Record<string, string | undefined>
  /** A command line to run once the server is done with, even after a crash: for what escapes signals, like a container. */
  teardown?: [string, ...string[]]
  /** Keeps the server's tools loaded when tool search would defer them. */
  alwaysLoad?: boolean
}

export interface HttpConfig extends Partial<StdioConfig> {
  /** With a `command`, the default is `http://127.0.0.1:PORT/mcp`. */
  url?: string
  bearer?: string
  headers?: Record<string, string | undefined>
}

/** What a task adds to a server for one trial. */
export type ServerAdditions = Pick<HttpConfig, 'args' | 'env' | 'headers'>

export interface HttpOptions {
  /** How long a `command` lives: warm for the `run` (the default), or for one `trial`, started before its clock. */
  lifetime?: 'run' | 'trial'
  /** A round-trip delay to add to every request, since loopback has no network. */
  delayMs?: number
}

export interface StdioServer {
  transport: 'stdio'
  configure(context: ServerContext): Awaitable<StdioConfig>
}

export interface HttpServer extends HttpOptions {
  transport: 'http'
  configure(context: HttpServerContext): Awaitable<HttpConfig>
}

export type Server = (StdioServer | HttpServer) & {
  /** Stands, in the arm's hash, for what `configure` reads from elsewhere. */
  fingerprint?: string
}

/** A server that the agent starts for each trial, and talks to over standard input and output. */
export function stdio(config: StdioConfig | StdioServer['configure']): StdioServer {
  return { transport: 'stdio', configure: typeof config === 'function' ? config : () => config }
}

/** A streamable HTTP server: one that is running at `url`, or a `command` that the run starts and stops. */
export function http(config: HttpConfig | HttpServer['configure'], options: HttpOptions = {}): HttpServer {
  return { ...options, transport: 'http', configure: typeof config === 'function' ? config : () => config }
}
