import { dirname } from 'node:path'
import {
  type HttpConfig,
  type HttpServer,
  httpConfigSchema,
  type Server,
  type ServerAdditions,
  type ServerContext,
  type StdioConfig,
  stdioConfigSchema,
} from '../definition/server.ts'
import { UsageError } from '../errors/errors.ts'
import type { Cleanups } from '../process/cleanups.ts'
import type { Guard } from '../process/guard.ts'
import { findFreePort } from '../process/loopback.ts'
import type { Command } from '../process/protocol.ts'
import { createWorkspace, type Workspace } from '../process/workspace.ts'
import type { Plan } from '../run/plan.ts'
import { checkConfig, resolveAddress, resolveCommand, withLauncherHome } from './config.ts'
import { startDelayProxy } from './delay.ts'
import type { Endpoint } from './endpoint.ts'
import { type Listener, startListener } from './listener.ts'

/** A trial or a gate that wants an arm's server. */
export interface Visit {
  workspace: Workspace
  cleanups: Cleanups
  trial: ServerContext['trial']
  additions: ServerAdditions
}

export interface OpenServer {
  endpoint: Endpoint
  /** The process, for an HTTP server that the run started. */
  listener: Listener | null
}

type SharedContext = Omit<ServerContext, 'stateDir' | 'trial'>

interface Hosted {
  port: number
  stateDir: string
  listener: Listener | null
}

/** Turns an arm's server into an endpoint, starting what must be running before the agent is. */
export class Servers {
  readonly #plan: Plan
  readonly #guard: Guard
  readonly #context: SharedContext
  readonly #runCleanups: Cleanups
  readonly #warm = new Map<string, Promise<Hosted>>()

  constructor(plan: Plan, guard: Guard, context: SharedContext, runCleanups: Cleanups) {
    this.#plan = plan
    this.#guard = guard
    this.#context = context
    this.#runCleanups = runCleanups
  }

  async open(armName: string, server: Server, visit: Visit): Promise<OpenServer> {
    if (server.transport === 'http') return this.#openHttp(armName, server, visit)
    const context = { ...this.#context, stateDir: visit.workspace.stateDir, trial: visit.trial }
    const config = checkConfig(armName, stdioConfigSchema, await server.configure(context))
    const command = this.#prepare(config, visit)
    return { endpoint: { transport: 'stdio', ...command, alwaysLoad: config.alwaysLoad ?? false }, listener: null }
  }

  async #openHttp(armName: string, server: HttpServer, visit: Visit): Promise<OpenServer> {
    const hosting = server.lifetime === 'trial' ? this.#host(armName, server, visit) : this.#keepWarm(armName, server)
    const { port, stateDir, listener } = await hosting
    const config = await this.#configure(armName, server, { port, stateDir, trial: visit.trial })
    const { args, env, headers } = visit.additions
    if (listener && server.lifetime !== 'trial' && (args || env) && !headers) {
      throw new UsageError(
        `The task gives its server "args" or "env", but the server of arm "${armName}" is started once for the run.\nGive http() the option { lifetime: 'trial' }, or pass "headers" too.`,
      )
    }
    const address = resolveAddress(config, visit.additions, port)
    if (server.delayMs) {
      const target = new URL(address.url)
      const proxy = await startDelayProxy(target, server.delayMs)
      visit.cleanups.add(proxy.close)
      address.url = proxy.url + target.pathname + target.search
    }
    return { endpoint: { transport: 'http', ...address, alwaysLoad: config.alwaysLoad ?? false }, listener }
  }

  /** The run's server. One that has died is started again, so that it spoils only the trials that it was serving. */
  #keepWarm(armName: string, server: HttpServer): Promise<Hosted> {
    const start = (): Promise<Hosted> => {
      const cleanups = this.#runCleanups
      const workspace = createWorkspace(this.#guard, this.#plan.env, cleanups)
      return this.#host(armName, server, { workspace, cleanups, trial: null, additions: {} })
    }
    const warm = this.#warm.get(armName)?.then((hosted) => (hosted.listener?.exit ? start() : hosted), start) ?? start()
    this.#warm.set(armName, warm)
    return warm
  }

  async #host(armName: string, server: HttpServer, visit: Visit): Promise<Hosted> {
    const { workspace, cleanups, trial } = visit
    const { stateDir } = workspace
    const port = await findFreePort()
    const config = await this.#configure(armName, server, { port, stateDir, trial })
    if (config.command === undefined) return { port, stateDir, listener: null }
    const resolved = this.#prepare({ ...config, command: config.command }, visit)
    const command = { ...resolved, env: { ...workspace.env, ...resolved.env }, cwd: workspace.workDir }
    const listener = await startListener(this.#guard, command, resolveAddress(config, {}, port).url, cleanups)
    return { port, stateDir, listener }
  }

  /** Resolves a server's command, and books its teardown before it can be started. */
  #prepare(config: StdioConfig, { workspace, cleanups, additions }: Visit): Omit<Command, 'cwd'> {
    const experimentDir = dirname(this.#plan.file)
    const resolved = withLauncherHome(resolveCommand(config, additions, experimentDir), this.#plan.env)
    if (config.teardown) {
      const [command, ...args] = config.teardown
      const env = { ...workspace.env, ...resolved.env }
      cleanups.add(
        this.#guard.defer({ ...resolveCommand({ command, args, env }, {}, experimentDir), cwd: workspace.root }),
      )
    }
    return resolved
  }

  async #configure(
    armName: string,
    server: HttpServer,
    place: Pick<Hosted, 'port' | 'stateDir'> & Pick<Visit, 'trial'>,
  ): Promise<HttpConfig> {
    return checkConfig(armName, httpConfigSchema, await server.configure({ ...this.#context, ...place }))
  }
}
