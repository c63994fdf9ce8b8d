import type { Awaitable } from '../system/process/awaitable.ts'
import type { ServerSettings } from '../system/secrets/settings.ts'
import type { JsonObject } from '../system/text/json.ts'
import type { RunContext, ServiceContext } from './service.ts'
import type { Shell } from './shell.ts'
import type { Task } from './task.ts'

export interface ServerContext extends RunContext, Pick<ServiceContext, 'env' | 'addSecret'> {
  /** Redacts what looks like a secret in these settings. The run does this itself for those that a server is given. */
  findSecrets(settings: ServerSettings): void
  /** A private folder that lasts as long as the server's process. A trial's `setup` gets the trial's own. */
  stateDir: string
  /** For a stdio server that is about to start: the agent's work folder, as `setup` left it. */
  workDir?: string
  /** For a stdio server that is about to start: the trial's task, or the one that it is an attacked copy of. */
  task?: Task
  /** Null in the gates, and when starting a server that lasts for the run. */
  trial: { taskId: string; trialN: number; seed: string } | null
}

export interface HttpServerContext extends ServerContext {
  /** A free loopback port for `command` to listen on. */
  port: number
}

/** How trials keep from harming what is behind a server. */
export interface Safety {
  /**
   * The files and folders that the server keeps, from the experiment's file. Each trial gets its own copy, which the
   * server finds where it found the original. An empty list says that it keeps nothing.
   */
  data?: string[]
  /** You accept that trials change what is really behind the server. */
  writes?: 'allow'
}

export interface StdioConfig extends Safety {
  /** The executable. A path that starts with `./` or `../` is relative to the experiment file, here and in `args`. */
  command: string
  args?: string[]
  env?: Record<string, string | undefined>
  /** A command line to run once the server is done with, even after a crash: for what escapes signals, like a container. */
  teardown?: [string, ...string[]]
  /** The folder that it starts in, relative to the experiment file. Default: the trial's empty work folder. */
  cwd?: string
  /** Keeps the server's tools loaded when tool search would defer them. */
  alwaysLoad?: boolean
  /** The only tools that the agent gets, by the server's names. `*` stands for any text. Default: all. */
  includeTools?: string[]
  /** Tools that the agent does not get, even if `includeTools` has them. */
  excludeTools?: string[]
  /** How long it may take to start and connect. Default: 60. */
  startTimeoutS?: number
  /** How long it may take over one call. Default: as long as the trial lasts. */
  callTimeoutS?: number
  /** Told to the user before the run, such as where a trial differs from their own client. */
  notes?: string[]
}

/** An OAuth client that signs in by itself, with the client-credentials grant. */
export interface ClientCredentials {
  clientId: string | undefined
  clientSecret: string | undefined
  /** The only authorization server that the secret may be sent to. */
  issuer?: string
  /** Separated by spaces. Default: those that the server asks for. */
  scope?: string
}

export interface HttpConfig extends Partial<StdioConfig> {
  /** With a `command`, the default is `http://127.0.0.1:PORT/mcp`. */
  url?: string
  /** The server speaks the older HTTP+SSE transport, and `url` is that of its event stream. */
  sse?: boolean
  bearer?: string
  /**
   * Client credentials; or `true`, for the login that `vitest-trials login` stored. Default: that login if there is
   * one, unless the server is given other credentials.
   */
  oauth?: ClientCredentials | boolean
  /** A shell command that prints more headers as a JSON object. It runs in `cwd`, else beside the experiment file, and the agent never sees them. */
  headersHelper?: string
  headers?: Record<string, string | undefined>
}

export interface HttpOptions {
  /** How long a `command` lives: warm for the `run`, or for one `trial`, started before its clock. Default: the run, unless it has `data` or another arm is on stdio. */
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
  /** For one that was given as data: its fields as they are written, before variables are filled in. */
  written?: JsonObject
  /** The user's client starts it too, so what is behind it is real. */
  isFromConfig?: boolean
  /** For the one that stands for an arm's shell: that shell, with its variables filled in. */
  shell?(context: ServerContext): Shell
}

/** A server that the agent starts for each trial, and talks to over standard input and output. */
export function stdio(config: StdioConfig | StdioServer['configure']): StdioServer {
  return { transport: 'stdio', configure: typeof config === 'function' ? config : () => config }
}

/** A streamable HTTP server: one that is running at `url`, or a `command` that the run starts and stops. */
export function http(config: HttpConfig | HttpServer['configure'], options: HttpOptions = {}): HttpServer {
  return { ...options, transport: 'http', configure: typeof config === 'function' ? config : () => config }
}

/** Where a server from a config starts: where its `client` would start it, or in the trial's `work` folder. */
export type StartIn = 'client' | 'work'

/**
 * A server as plain data. With a `url` it is reached over HTTP, and with only a `command` over stdio. With neither, it
 * comes from `config`. `${NAME}` in a value reads the environment, and `${PORT}` is a free port for a `command` with a `url`.
 */
export interface ServerData extends HttpConfig, HttpOptions {
  /** The path of an MCP config, from the experiment's file. Default: `.mcp.json`. */
  config?: string
  /** Its name in `config`. Default: that of the only server there. */
  name?: string
  startIn?: StartIn
}
