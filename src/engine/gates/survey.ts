import { max } from 'd3-array'
import type { Playing } from '../../agents/scripted/scripted.ts'
import type { PlannedArm } from '../../core/plan.ts'
import { hasOwnServer } from '../../core/resolved.ts'
import type { ScriptAgent } from '../../core/script.ts'
import { findUnconnected } from '../../grading/cause.ts'
import type { Introduction } from '../../tools/mcp/catalog.ts'
import { readIntroduction } from '../../tools/mcp/catalog.ts'
import type { OpenServer } from '../../tools/mcp/open-server.ts'
import { selectedArms } from '../run/plan.ts'
import type { Harness, Run } from '../run/run.ts'
import { makeCanaries } from '../run/secrets.ts'
import type { Session, SessionLogs, SessionSetting } from '../trial/session.ts'
import { runSession } from '../trial/session.ts'
import { explainNoConnection } from './connection.ts'
import type { ByArm, OpenArm } from './on-arms.ts'
import { onArms } from './on-arms.ts'
import type { Given } from './spy.ts'
import { Spy } from './spy.ts'

export interface SurveyedServer extends OpenServer {
  /** Null when the agent did not connect. */
  introduction: Introduction | null
  /** Null for a server that was not started for the agent. */
  given: Given | null
  /** Why the agent could not reach it, after "the server". */
  outage: string | null
  /** The last lines of a stdio server's standard error. */
  stderr: string
}

/** What one start of an arm's real agent showed, through the tap. The gates judge this and ask no more, where they can. */
export interface Survey extends Pick<OpenArm, 'arm' | 'workspace'> {
  session: Session
  servers: SurveyedServer[]
  /** What stood for the agent's secrets. */
  canaries: Record<string, string>
  /** Why the agent itself failed, if it did. */
  fault: string | null
}

export type Surveys = ByArm<Survey>

/** For the agent, besides its servers' starts. A short TRIALS_TIMEOUT_S is meant for its work, and must not fail the gates. */
const DRY_RUN_S = 90

/** For a profile, which follows a session as it goes. */
type Watching = Pick<SessionSetting, 'isAsShipped' | 'until'> & { logs?: Partial<SessionLogs> }

const unstored = <T>(line: T): T => line

/**
 * Starts the real agent as a trial would, at no cost: against a scripted model or, if it cannot play scripts, without
 * its credentials and only up to its start.
 */
export function dryRun(
  run: Harness,
  { arm, logs, ...setting }: OpenArm & Watching & Pick<SessionSetting, 'surface' | 'canaries' | 'adapt'>,
  playing: Playing = { play: () => 'Ready.', masks: [] },
): Promise<Session> {
  const startS = max(setting.servers, ({ endpoint }) => endpoint.startTimeoutS) ?? 0
  return runSession(run, {
    ...setting,
    arm: { ...arm, timeoutS: DRY_RUN_S + startS },
    model: arm.agent.scripted ? playing : 'none',
    isForeseen: !run.experiment.authCheck,
    prompt: 'Say that you are ready.',
    taskEnv: {},
    logs: { output: unstored, events: unstored, wire: unstored, ...logs },
  })
}

export async function surveyArm(run: Harness, open: OpenArm & Watching, playing: Playing): Promise<Survey> {
  const { arm, workspace } = open
  const spy = new Spy(workspace.root)
  const canaries = makeCanaries(arm.agent.secrets ?? [])
  const session = await dryRun(run, { ...open, surface: null, canaries, adapt: spy.watch }, playing)
  const { witnessed, cutShort } = session
  const unconnected = findUnconnected(witnessed)
  const servers = open.servers.map((server) => ({
    ...server,
    introduction: unconnected.includes(server.name)
      ? null
      : readIntroduction(witnessed.exchanges.filter(({ request }) => request.server === server.name)),
    given: server.listener?.command ?? spy.givenTo(server.name),
    outage: explainNoConnection(witnessed, server, { ...workspace, stderr: spy.lastWordsOf(server.name) }),
    stderr: spy.lastWordsOf(server.name),
  }))
  const unasked = servers.find(({ introduction }) => introduction?.isUnasked ?? true)
  const neglect =
    unasked &&
    `Agent "${arm.agent.name}" never asked the server "${unasked.name}" for its tools.\nIt must use the command or the url that it is given, and list the tools before it yields "start".`
  // A call that fails is for whoever made it to judge.
  const isOfCall = witnessed.calls.some(({ failure, isAwaited }) => failure || isAwaited)
  const fault = servers.some(({ outage }) => outage)
    ? null
    : (session.refusal ?? (isOfCall ? null : cutShort?.reason) ?? neglect ?? null)
  return { arm, workspace, session, servers, canaries, fault }
}

/** Surveys the selected arms and, unless TRIALS_OVERLAP stands for them, the other arms that have servers. */
export async function surveyArms(run: Run): Promise<Surveys> {
  const selected = selectedArms(run)
  // A job with one arm must expose the same tools as a job with all.
  const others =
    run.settings.overlap === undefined ? run.arms.filter((arm) => hasOwnServer(arm) && !selected.includes(arm)) : []
  const standIns = await Promise.all(others.map((arm) => withUsableAgent(run, arm, selected[0] ?? arm)))
  const arms = run.arms.flatMap(({ name }) => [...selected, ...standIns].filter((arm) => arm.name === name))
  const { authCheck } = run.experiment
  return onArms(run, arms, (open) => {
    const play = async (agent: ScriptAgent): Promise<string> => {
      if (!authCheck || !selected.includes(open.arm)) return 'Ready.'
      for (const { name } of open.servers.filter(({ confinement }) => !confinement))
        await agent.call(authCheck.tool, authCheck.input, { server: name }).catch(() => {})
      return 'Ready.'
    }
    return surveyArm(run, open, { play, masks: [], keepsRequests: true })
  })
}

/** A job need not have the agents of the arms that it leaves out. */
async function withUsableAgent({ env, root }: Run, arm: PlannedArm, selected: PlannedArm): Promise<PlannedArm> {
  try {
    if (arm.agent !== selected.agent) await arm.agent.check?.({ env, root })
    return arm
  } catch {
    const { agent, builtIns, model, toolSearch } = selected
    return { ...arm, agent, builtIns, model, toolSearch, systemPrompt: undefined, skills: undefined }
  }
}

/** The surveys of the arms that this job runs. */
export function selectedSurveys(run: Run, { results }: Surveys): Survey[] {
  return selectedArms(run).flatMap(({ name }) => results[name] ?? [])
}
