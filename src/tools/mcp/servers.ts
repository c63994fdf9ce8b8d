import { homedir } from 'node:os'
import { dirname } from 'node:path'
import type { Endpoint, TimeLimits } from '../../core/endpoint.ts'
import type { PlannedArm, Stage } from '../../core/plan.ts'
import type { HttpConfig, HttpServer, Server, ServerContext, StdioConfig, StdioServer } from '../../core/server.ts'
import { httpConfigSchema, stdioConfigSchema } from '../../core/server-schema.ts'
import type { Shell } from '../../core/shell.ts'
import type { ServerAdditions } from '../../core/task.ts'
import { UsageError } from '../../system/errors.ts'
import type { Cleanups } from '../../system/process/cleanups.ts'
import type { Guard } from '../../system/process/guard.ts'
import { findFreePort } from '../../system/process/loopback.ts'
import type { Workspace } from '../../system/process/workspace.ts'
import { createWorkspace } from '../../system/process/workspace.ts'
import { openShell, reopening } from '../shell/open.ts'
import type { Authorizer } from './authorizer.ts'
import { checkConfig, possibleUrls, resolveAddress, resolveFolder } from './config.ts'
import type { Placed } from './data/copies.ts'
import { Copies } from './data/copies.ts'
import { Originals } from './data/originals.ts'
import type { Listener } from './listener.ts'
import { startListener } from './listener.ts'
import type { OpenServer } from './open-server.ts'
import { type Given, prepareServer } from './prepare.ts'
import type { Reality } from './reality.ts'
import { findReality } from './reality.ts'
import { serverLabel } from './surface.ts'
import { chooseTimeLimits } from './time-limits.ts'

/** The trial or the gate that a server is opened for. */
export interface ServerUser {
  workspace: Workspace
  cleanups: Cleanups
  trial: ServerContext['trial']
  /** By server. */
  additions: Record<string, ServerAdditions>
  /** They are to work on the data of another arm's trial. */
  isBorrowed?: boolean
}

type SharedContext = Omit<ServerContext, 'stateDir' | 'trial'>

/** One server of one arm. */
interface Named<Kind extends Server> {
  name: string
  label: string
  server: Kind
  /** Its data is also a shell's. */
  isAfterShell: boolean
  /** Those that the user has set for the arm's agent. */
  agentLimits: Partial<TimeLimits> | undefined
}

interface Hosted {
  port: number
  stateDir: string
  listener: Listener | null
  /** Null for one that is running already. */
  given: Given | null
}

/** Turns an arm's servers into endpoints, starting what must be running before the agent is. */
export class Servers {
  readonly #plan: Stage & { runDir?: string }
  readonly #guard: Guard
  readonly #context: SharedContext
  readonly #runCleanups: Cleanups
  readonly #authorizer: Authorizer
  readonly #originals: Originals
  readonly #copies = new WeakMap<Workspace, Copies>()
  /** By label, whether an HTTP server's function gives `data`. */
  readonly #isWarm = new Map<string, boolean>()
  readonly #hasData = new Map<string, boolean>()
  readonly #warm = new Map<string, Promise<Hosted>>()

  constructor(
    plan: Stage & { runDir?: string },
    guard: Guard,
    context: SharedContext,
    runCleanups: Cleanups,
    authorizer: Authorizer,
  ) {
    this.#plan = plan
    this.#guard = guard
    this.#context = context
    this.#runCleanups = runCleanups
    this.#authorizer = authorizer
    this.#originals = new Originals(() => guard.makeDir(), plan.runDir ? [dirname(plan.runDir)] : [])
  }

  /** Why a server's login is of no more use, with the fix; null while all are good. */
  get lapse(): string | null {
    return this.#authorizer.lapse
  }

  /** The copies of data that a trial's servers were given. */
  copiesIn(workspace: Workspace): Copies {
    const copies = this.#copies.get(workspace) ?? new Copies(this.#originals, workspace, this.#plan)
    this.#copies.set(workspace, copies)
    return copies
  }

  /** Whether an HTTP server was running before its trial. Undefined until it has been opened. */
  isWarm(arm: string, server: string): boolean | undefined {
    return this.#isWarm.get(serverLabel(arm, server, this.#plan.experiment.name))
  }

  async open(arm: Pick<PlannedArm, 'name' | 'servers' | 'agent'>, user: ServerUser): Promise<OpenServer[]> {
    const opened: OpenServer[] = []
    const agentLimits = arm.agent.timeLimits?.(this.#plan.env)
    const isAfterShell = user.isBorrowed || Object.values(arm.servers).some(({ shell }) => shell)
    for (const [name, server] of Object.entries(arm.servers)) {
      const named = { name, label: serverLabel(arm.name, name, this.#plan.experiment.name), agentLimits, isAfterShell }
      opened.push(
        await (server.transport === 'http'
          ? this.#openHttp({ ...named, server }, user)
          : this.#openStdio({ ...named, server }, user)),
      )
    }
    return opened
  }

  async #openStdio(named: Named<Server & StdioServer>, user: ServerUser): Promise<OpenServer> {
    const { name, label, server } = named
    const { stateDir, workDir } = user.workspace
    const taskNamed = (id?: string) => this.#plan.experiment.tasks.find((task) => task.id === id)
    const own = taskNamed(user.trial?.taskId)
    const context = { ...this.#context, stateDir, workDir, trial: user.trial, task: taskNamed(own?.plant?.task) ?? own }
    const config = checkConfig(label, stdioConfigSchema, await server.configure(context))
    this.#context.findSecrets(config)
    const shell = server.shell && (await this.#prepareShell(server.shell(context), label, user))
    const given = shell
      ? { ...shell.server, cwd: null, roots: [], uncopied: [] }
      : await this.#prepare(config, named, user)
    const { cwd, roots, uncopied, ...command } = given
    const endpoint: Endpoint = { transport: 'stdio', ...command, ...this.#optionsOf(named, config) }
    // The shell stops a command itself, and the model is to hear of that.
    if (shell) endpoint.callTimeoutS = shell.confinement.timeoutS + 10
    return {
      name,
      endpoint,
      cwd,
      roots,
      uncopied,
      guarded: this.#guardOf(named, config, given),
      mayShare: config.writes === 'allow',
      ...describeChoice(config),
      delayMs: 0,
      listener: null,
      grant: null,
      headerSource: null,
      confinement: shell?.confinement,
    }
  }

  async #prepareShell(shell: Shell, label: string, user: ServerUser): ReturnType<typeof openShell> {
    const { workspace, cleanups } = user
    const opened = await openShell(shell, { label, stage: this.#plan, workspace, copies: this.copiesIn(workspace) })
    cleanups.add(this.#guard.defer(reopening(workspace)))
    return opened
  }

  #optionsOf({ agentLimits }: Named<Server>, config: HttpConfig): TimeLimits & Pick<Endpoint, 'alwaysLoad'> {
    return { ...chooseTimeLimits(this.#plan.settings, config, agentLimits), alwaysLoad: config.alwaysLoad ?? false }
  }

  async #openHttp(named: Named<HttpServer>, user: ServerUser): Promise<OpenServer> {
    const { name, label, server } = named
    const isCold = (await this.#findData(named, user)) || server.lifetime === 'trial'
    const { port, stateDir, listener, given } = await (isCold ? this.#host(named, user) : this.#keepWarm(named))
    const config = await this.#configure(named, { port, stateDir, trial: user.trial })
    this.#isWarm.set(label, !(isCold && listener))
    const additions = user.additions[name] ?? {}
    if (listener && !isCold && (additions.args || additions.env) && !additions.headers) {
      throw new UsageError(
        `The task gives its server "args" or "env", but the ${label} is started once for the run.\nGive http() the option { lifetime: 'trial' }, or pass "headers" too.`,
      )
    }
    const address = resolveAddress(config, additions, config.url ?? listener?.url ?? possibleUrls(config, port)[0])
    const sse = config.sse ?? false
    const endpoint: Endpoint = { transport: 'http', ...address, sse, ...this.#optionsOf(named, config) }
    const { filter, notes } = describeChoice(config)
    const guarded = this.#guardOf(named, { ...config, headers: address.headers }, given)
    const opened = {
      name,
      endpoint,
      cwd: null,
      roots: given?.roots ?? [],
      uncopied: given?.uncopied ?? [],
      guarded,
      mayShare: config.writes === 'allow' || (listener !== null && !isCold),
      filter,
      notes,
      delayMs: server.delayMs ?? 0,
      listener,
    }
    // The agent is to meet a dead server, which could not say how to log in.
    if (listener?.death) return { ...opened, grant: null, headerSource: null }
    const experimentDir = this.#plan.dir
    const cwd = resolveFolder(config, label, experimentDir) ?? experimentDir
    const access = await this.#authorizer.open({ ...config, ...address, name, label, cwd })
    return { ...opened, ...access, notes: [...notes, ...access.notes] }
  }

  /** The run's server. One that has died is started again, so that it spoils only the trials that it was serving. */
  #keepWarm(named: Named<HttpServer>): Promise<Hosted> {
    const start = (): Promise<Hosted> => {
      const cleanups = this.#runCleanups
      const workspace = createWorkspace(this.#guard, this.#plan.env, cleanups)
      return this.#host(named, { workspace, cleanups, trial: null, additions: {} })
    }
    const warm =
      this.#warm.get(named.label)?.then((hosted) => (hosted.listener?.death ? start() : hosted), start) ?? start()
    this.#warm.set(named.label, warm)
    return warm
  }

  async #host(named: Named<HttpServer>, user: ServerUser): Promise<Hosted> {
    const { workspace, cleanups, trial } = user
    const { stateDir } = workspace
    const port = await findFreePort()
    const config = await this.#configure(named, { port, stateDir, trial })
    if (config.command === undefined) return { port, stateDir, listener: null, given: null }
    const given = await this.#prepare({ ...config, command: config.command }, named, user)
    const command = {
      command: given.command,
      args: given.args,
      env: { ...workspace.env, ...given.env },
      cwd: given.cwd ?? workspace.workDir,
    }
    const waiting = { urls: possibleUrls(config, port), ...this.#optionsOf(named, config) }
    const listener = await startListener(this.#guard, command, waiting, cleanups)
    return { port, stateDir, listener, given }
  }

  #prepare(config: StdioConfig, { name, label, isAfterShell }: Named<Server>, user: ServerUser): Promise<Given> {
    const { workspace, cleanups, additions } = user
    const means = { stage: this.#plan, guard: this.#guard, copies: this.copiesIn(workspace), workspace, cleanups }
    return prepareServer(config, { label, isAfterShell, additions: additions[name] ?? {} }, means)
  }

  #guardOf({ server }: Named<Server>, config: HttpConfig, given: Placed | null): Reality | null {
    if (config.writes === 'allow') return null
    const { env, secrets } = this.#context
    const values = Object.values(secrets).flatMap((value) => value ?? [])
    return findReality(config, given, {
      isFromConfig: server.isFromConfig ?? false,
      ours: this.#guard.tempDir,
      home: env.HOME ?? homedir(),
      secrets: values,
    })
  }

  /** A process that served every trial could not have a copy for each. */
  async #findData(named: Named<HttpServer>, { workspace }: ServerUser): Promise<boolean> {
    const { label, server } = named
    const known = this.#hasData.get(label)
    if (known !== undefined) return known
    const { data = [], command } = await this.#configure(named, {
      port: await findFreePort(),
      stateDir: workspace.stateDir,
      trial: null,
    })
    if (data.length > 0 && (command === undefined || server.lifetime === 'run')) {
      const fix =
        command === undefined
          ? 'Give it the command that starts it, or writes: allow in the place of data.'
          : 'Remove its lifetime.'
      throw new UsageError(`The ${label} has data, so the run must start it for each trial. ${fix}`)
    }
    this.#hasData.set(label, data.length > 0)
    return data.length > 0
  }

  async #configure(
    { label, server }: Named<HttpServer>,
    place: Pick<Hosted, 'port' | 'stateDir'> & Pick<ServerUser, 'trial'>,
  ): Promise<HttpConfig> {
    const config = checkConfig(label, httpConfigSchema, await server.configure({ ...this.#context, ...place }))
    this.#context.findSecrets(config)
    return config
  }
}

function describeChoice({
  includeTools,
  excludeTools = [],
  notes = [],
}: HttpConfig): Pick<OpenServer, 'filter' | 'notes'> {
  return { filter: { only: includeTools ? [includeTools] : [], hidden: excludeTools }, notes }
}
