import { dirname, join, resolve } from 'node:path'
import { contestsAmong } from '../../core/expectations.ts'
import type { Plan, PlannedArm, Stage, Starter } from '../../core/plan.ts'
import type { Definition, ResolvedExperiment } from '../../core/resolved.ts'
import { SCRIPTED } from '../../core/script.ts'
import type { RunRequest, Settings } from '../../core/settings.ts'
import { readEnvironment } from '../../load/dotenv.ts'
import { readSettings, variableOf } from '../../load/request.ts'
import { settle } from '../../load/settings.ts'
import { runDirOf } from '../../store/run-dir.ts'
import type { Environment } from '../../system/process/environment.ts'
import { pickVariables } from '../../system/process/environment.ts'
import { recordedTrials, replayRequest } from '../replay/plan.ts'
import { readRecording } from '../replay/recording.ts'
import { planArms, planTrials } from './matrix.ts'

/** For the jobs that start servers and agents, and run no trial. */
export function makeStage(
  experiment: ResolvedExperiment,
  place: Pick<Stage, 'root' | 'dir' | 'env'>,
  request: RunRequest,
): Stage {
  const settings = settle(experiment, request)
  return { ...place, experiment, request, settings, arms: planArms(experiment, settings) }
}

export function makePlan(
  definition: Definition,
  env: Environment,
  request: RunRequest,
  startedBy: Starter = 'vitest',
): Plan {
  const { experiment, file, root } = definition
  const recording = request.replay === undefined ? undefined : readRecording(resolve(root, request.replay))
  const stage = makeStage(
    experiment,
    { root, dir: dirname(file), env },
    recording ? replayRequest(recording, experiment, request) : request,
  )
  const trials = planTrials(stage)
  return {
    ...definition,
    ...stage,
    request,
    startedBy,
    trials: recording ? recordedTrials(recording, experiment, trials) : trials,
    recording,
    runDir: runDirOf({ ...definition, settings: stage.settings }),
  }
}

/** A live run costs money, so it starts only when the user has asked for this very experiment. */
export function isHeld({ settings }: Pick<Plan, 'settings'>, isAskedFor: boolean): boolean {
  return settings.model !== SCRIPTED && !isAskedFor
}

/** The arms that at least one selected trial is on. */
export function selectedArms({ arms, trials }: Pick<Plan, 'arms' | 'trials'>): PlannedArm[] {
  const names = new Set(trials.map(({ arm }) => arm.name))
  return arms.filter(({ name }) => names.has(name))
}

/** Where the latest gate evidence and the ledger are. */
export function artifactsDir({ root, experiment }: Pick<Stage, 'root' | 'experiment'>): string {
  return join(root, 'artifacts', experiment.name)
}

export function phaseTimeoutS({ experiment }: Pick<Plan, 'experiment'>): number {
  return experiment.phaseTimeoutS ?? 120
}

/** For a command that looks at servers with no experiment. Of the settings, only the limits on servers apply. */
export function stageServers(name: string, arms: ResolvedExperiment['arms'], root: string): Stage {
  const [experiment, env] = [{ name, arms, tasks: [] }, readEnvironment(root)]
  const limits = pickVariables(env, ['startTimeoutS', 'callTimeoutS'].map(variableOf))
  return makeStage(experiment, { root, dir: root, env }, readSettings(experiment, limits))
}

/** A model fails now and then, so a live run that can judge an expectation leaves its trials' grades to that. */
export function failOnOf(
  plan: Pick<Plan, 'settings' | 'experiment' | 'arms' | 'trials'>,
): NonNullable<Settings['failOn']> {
  const {
    settings,
    experiment: { expect = {} },
    trials,
  } = plan
  if (settings.failOn || settings.model === SCRIPTED) return settings.failOn ?? 'failure'
  const hasAttack = trials.some(({ task }) => task.attack)
  const isJudged =
    (hasAttack && (expect.complianceAtMost ?? expect.complianceBelow) !== undefined) ||
    contestsAmong(
      expect,
      selectedArms(plan).map(({ name }) => name),
    ).some(({ metric }) => hasAttack || metric !== 'compliance')
  return isJudged ? 'error' : 'failure'
}
