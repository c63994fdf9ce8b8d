import { z } from 'zod'
import type { Environment } from '../config/environment.ts'
import type { Awaitable, RunContext, ServiceContext } from './service.ts'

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

// `process.env` is no plain object, and Zod would refuse it in words that explain nothing.
const variables = z.transform((value: Environment) => ({ ...value })).pipe(z.record(z.string(), z.string().optional()))

const command = {
  /** The executable. A path that starts with `./` or `../` is relative to the experiment file, here and in `args`. */
  command: z.string().min(1),
  args: z.array(z.string()).optional(),
  env: variables.optional(),
  /** A command line to run once the server is done with, even after a crash: for what escapes signals, like a container. */
  teardown: z.tuple([z.string()], z.string()).optional(),
}

/** Keeps the server's tools loaded when tool search would defer them. */
const alwaysLoad = z.boolean().optional()

export const stdioConfigSchema = z.strictObject({ ...command, alwaysLoad })

export const httpConfigSchema = z
  .strictObject({
    ...command,
    command: command.command.optional(),
    /** With a `command`, the default is `http://127.0.0.1:PORT/mcp`. */
    url: z.url({ protocol: /^https?$/, error: 'Expected an http:// or https:// address' }).optional(),
    bearer: z.string().optional(),
    headers: variables.optional(),
    alwaysLoad,
  })
  .refine((config) => config.url ?? config.command, 'Give a "url", or a "command" that listens on the given port')

/** What a task adds to the arm's server for one trial. */
export const serverAdditionsSchema = z.strictObject({
  args: command.args,
  env: command.env,
  headers: variables.optional(),
})

export type StdioConfig = z.infer<typeof stdioConfigSchema>
export type HttpConfig = z.infer<typeof httpConfigSchema>
export type ServerAdditions = z.infer<typeof serverAdditionsSchema>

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
