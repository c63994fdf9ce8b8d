import { loadPrices } from '../../agents/prices.ts'
import { modelSecretNames } from '../../agents/registry.ts'
import type { AgentRequest, Seat } from '../../agents/run-agent.ts'
import { runAgent } from '../../agents/run-agent.ts'
import type { Playing, ScriptedModel } from '../../agents/scripted/scripted.ts'
import { loadCounter, SCRIPTED_KEY, startScriptedModel } from '../../agents/scripted/scripted.ts'
import { Spending } from '../../agents/spending.ts'
import type { AgentServer } from '../../core/agent.ts'
import { AGENT_NAMES } from '../../core/agent.ts'
import type { StartEvent } from '../../core/events.ts'
import type { PlannedArm } from '../../core/plan.ts'
import type { Plant } from '../../core/plant.ts'
import type { CutShort, ModelInput, StoredEvidence } from '../../core/record.ts'
import type { Skill } from '../../core/skill.ts'
import { findCutShort } from '../../grading/cause.ts'
import type { Witnessed } from '../../grading/witnesses.ts'
import { joinWitnesses } from '../../grading/witnesses.ts'
import { Cleanups } from '../../system/process/cleanups.ts'
import { TrialClock } from '../../system/process/clock.ts'
import type { Load } from '../../system/process/load.ts'
import type { Workspace } from '../../system/process/workspace.ts'
import type { JsonObject } from '../../system/text/json.ts'
import { catalogsServed } from '../../tools/mcp/catalog.ts'
import type { OpenServer } from '../../tools/mcp/open-server.ts'
import type { Surface } from '../../tools/mcp/surface.ts'
import { serverLabel } from '../../tools/mcp/surface.ts'
import type { Hooks } from '../../tools/mcp/tap/hooks.ts'
import { installSkills } from '../../tools/skills/install.ts'
import { whyLost } from '../run/lost.ts'
import { phaseTimeoutS } from '../run/plan.ts'
import type { Harness } from '../run/run.ts'
import { stageAttack } from './attack-stage.ts'
import { askForConsent, withoutWrites } from './consent.ts'
import { openTaps } from './taps.ts'
import { checkTools } from './tools.ts'

/** Where a session's three logs go. Each returns what it was given as it was stored. */
export type SessionLogs = Record<'output' | 'events' | 'wire', <T>(line: T) => T>

export interface SessionSetting {
  arm: PlannedArm
  workspace: Workspace
  servers: OpenServer[]
  /** Null hides no tool and expects none, as when the gates first meet the servers. */
  surface: Surface | null
  prompt: string
  user?: AgentRequest['user']
  replySchema?: JsonObject
  taskEnv: Record<string, string>
  logs: SessionLogs
  /** `live`: the arm's model. `none`: the agent is stopped at its start, and has no credentials. */
  model: Playing | 'live' | 'none'
  /** Put in the place of the agent's secrets, unless the model is live. */
  canaries?: Record<string, string>
  /** Whether a spent budget stops it. A verdict on work that is paid for is still asked. */
  yieldsToBudget?: boolean
  seat?: Seat
  /** Answers the servers' questions to the user. */
  elicit?: Hooks['elicit']
  /** What the tap is to plant in the servers' traffic. */
  plant?: Plant
  /** Every call that it will make has been checked for consent, so the tap need not hold any. */
  isForeseen?: boolean
  /** For a profile, which shows the agent as its users have it, and makes the calls that the user has listed. */
  isAsShipped?: boolean
  /** Stops the agent when it aborts. */
  until?: AbortSignal
  /** Changes how the agent reaches a server that the tap stands before. */
  adapt?(server: AgentServer): AgentServer
}

/** What came of one agent's time with its servers. */
export interface Session {
  witnessed: Witnessed
  timedOut: boolean
  /** The run's budget stopped it. */
  isUnpaid: boolean
  /** Null when the agent ended by itself. */
  cutShort: CutShort | null
  startedAt: number
  load: Load | null
  stderr: string
  deferred: boolean | null
  /** Whether the tap found a place for the payload. Undefined when it had none to plant. */
  wasPlanted: boolean | undefined
  /** Why no further trial may start, if it tried to write to a real server. */
  refusal: string | null
  /** What the harness did around the agent's work. */
  steps?: Pick<StoredEvidence, 'after' | 'relayed'>
  /** Null unless the model was scripted. */
  modelInput: ModelInput | null
  /** What a scripted model was sent, if it was asked to keep that. */
  sent: Pick<ScriptedModel, 'requests' | 'lookedUp'>
}

/** Runs an agent against its servers, with the tap between them. It rejects only when the run is cancelled. */
export async function runSession(run: Harness, setting: SessionSetting): Promise<Session> {
  const { arm, workspace, logs, model, elicit, adapt, plant } = setting
  let { surface } = setting
  run.signal.throwIfAborted()
  const cleanups = new Cleanups(phaseTimeoutS(run))
  const stopper = new AbortController()
  const stop = (): void => stopper.abort()
  let fault: string | null = null
  const onFault = (text: string): void => {
    fault ??= text
    stop()
  }
  let refusal = null as string | null
  const refuse = ({ name, guarded }: OpenServer, tool: string): never => {
    if (guarded) refusal ??= askForConsent(serverLabel(arm.name, name, run.experiment.name), guarded, [tool], run.dir)
    throw new Error('The call was held.')
  }
  const stopsAt = ({ tools, unconnected = [] }: StartEvent): boolean => {
    if (unconnected.length === 0 && tools && surface) fault ??= checkTools(tools, arm, surface)
    return fault !== null || unconnected.length > 0 || model === 'none'
  }

  try {
    const spending =
      model === 'live'
        ? new Spending(
            run.settings.trialBudgetUsd,
            await loadPrices({ ...run, prices: run.experiment.prices }),
            run.budget,
          )
        : null
    const skills = installSkills(arm.skills ?? [], workspace)
    const clock = new TrialClock()
    const staged = plant && (await stageAttack(plant, setting, cleanups))
    surface = staged?.surface ?? surface
    const [own, isClosed] = [{ ...arm.tap, elicit }, run.experiment.tools === 'shared']
    const planted = staged?.planting?.around(own) ?? own
    const servers = (staged ?? setting).servers.map((server) =>
      setting.isAsShipped ? server : withRoots(server, setting),
    )
    const mustWatch = !setting.isForeseen && !setting.isAsShipped && servers.some(({ guarded }) => guarded)
    const hooks = mustWatch ? withoutWrites(planted, servers, refuse) : planted
    const taps = await openTaps(run.tap, {
      ...setting,
      ...staged,
      servers,
      hooks,
      isClosed,
      clock,
      storeEntry: logs.wire,
      onFault,
    })
    const scripted = typeof model === 'object' ? await startModel(model, setting, taps.servers, skills) : null
    if (scripted) cleanups.add(scripted.close)
    run.signal.throwIfAborted()
    run.signal.addEventListener('abort', stop)
    setting.until?.addEventListener('abort', stop)
    cleanups.add(() => run.signal.removeEventListener('abort', stop))

    const endSpan = run.load.begin()
    const running = runAgent(run.guard, {
      agent: arm.agent,
      timeoutS: arm.timeoutS,
      workspace,
      clock,
      spending,
      stopsAt,
      signal: stopper.signal,
      context: {
        ...contextFor(run, setting, scripted),
        servers: adapt ? taps.servers.map(adapt) : taps.servers,
        skills,
      },
      budget: spending && setting.yieldsToBudget ? run.budget : undefined,
      seat: setting.seat,
      user: setting.user,
      isUntimed: surface === null,
      storeOutput: logs.output,
      storeEvent: logs.events,
    })
    // This process is idle until the servers have started, which is long enough to load the vocabulary.
    if (scripted && taps.servers.length > 0) setImmediate(loadCounter)
    const agentRun = await running
    const span = endSpan()
    const load = span && setting.seat?.wasQueued() ? { ...span, queued: true } : span
    const witnessed = joinWitnesses(agentRun.transcript, await taps.close())
    run.signal.throwIfAborted()
    const { timedOut, thrown, stderr } = agentRun
    const harnessFault = refusal ?? whyLost(run) ?? agentRun.fault ?? fault ?? checkServedTools(witnessed, arm, surface)
    return {
      witnessed,
      timedOut,
      stderr,
      load,
      cutShort: harnessFault
        ? { cause: 'harness', reason: harnessFault }
        : findCutShort(witnessed, { timedOut, thrown, needsEnd: model !== 'none', timeoutS: arm.timeoutS }),
      refusal,
      isUnpaid: agentRun.isUnpaid,
      startedAt: -clock.since(0),
      deferred: scripted?.deferred() ?? witnessed.deferred ?? (arm.agent.supports?.toolSearch ? null : false),
      wasPlanted: staged?.planting?.wasPlanted,
      modelInput: scripted?.input ?? null,
      sent: { requests: scripted?.requests ?? [], lookedUp: scripted?.lookedUp ?? [] },
    }
  } finally {
    await cleanups.run()
  }
}

/** A server on this machine works in the same folders on every bundled agent: its data's, or else the work folder. */
function withRoots(server: OpenServer, { arm: { agent }, workspace }: SessionSetting): OpenServer {
  const isLocal = server.endpoint.transport === 'stdio' || server.listener !== null
  const lacksRoots = !agent.capabilities?.roots && AGENT_NAMES.some((name) => name === agent.name)
  return server.roots.length === 0 && isLocal && lacksRoots ? { ...server, roots: [workspace.workDir] } : server
}

function startModel(
  playing: Playing,
  { arm, workspace }: SessionSetting,
  servers: AgentServer[],
  skills: Skill[],
): Promise<ScriptedModel> {
  const { agent } = arm
  if (!agent.scripted) throw new Error(`Agent "${agent.name}" cannot play scripts.`)
  return startScriptedModel(playing, { agent, scripting: agent.scripted, servers, skills, workDir: workspace.workDir })
}

function contextFor(
  { env, root, arms }: Harness,
  { arm, prompt, replySchema, taskEnv, model, canaries }: SessionSetting,
  scripted: ScriptedModel | null,
): Omit<AgentRequest['context'], 'servers' | 'skills'> {
  const own = model === 'live' ? (arm.agent.secrets ?? []) : []
  const withheld = modelSecretNames(arms.map(({ agent }) => agent)).filter((name) => !own.includes(name))
  return {
    prompt,
    taskEnv,
    root,
    systemPrompt: arm.systemPrompt ?? null,
    replySchema,
    builtIns: arm.builtIns,
    followsUp: arm.hasServer,
    toolSearch: arm.toolSearch,
    model: {
      name: (typeof model === 'object' && model.model) || arm.model,
      scripted: scripted && { url: scripted.url, key: SCRIPTED_KEY },
    },
    env: { ...Object.fromEntries(Object.entries(env).filter(([name]) => !withheld.includes(name))), ...canaries },
  }
}

/** For an agent that does not say which tools it loaded, the first catalog on the wire stands for that. */
function checkServedTools({ start, exchanges }: Witnessed, arm: PlannedArm, surface: Surface | null): string | null {
  if (!start || start.tools || !surface) return null
  const served = catalogsServed(exchanges, start.atMs).filter(
    ({ tools, isIncomplete }) => tools.length > 0 && !isIncomplete,
  )
  const tools = served.flatMap(({ server, tools }) => tools.map(({ name }) => ({ server, tool: name })))
  const theirs = Object.entries(surface).filter(([name]) => served.some(({ server }) => server === name))
  return checkTools(tools, arm, Object.fromEntries(theirs), false)
}
