import { dirname, join, resolve } from 'node:path'
import type { Definition } from '../../core/definition.ts'
import type { Plan, PlannedArm } from '../../core/plan.ts'
import { readSettings } from '../../load/settings.ts'
import type { Environment } from '../../system/process/environment.ts'
import { recordedTrials, replaySettings } from '../replay/plan.ts'
import { readRecording } from '../replay/recording.ts'
import { planArms, planTrials } from './matrix.ts'

export function makePlan(definition: Definition, env: Environment, fallbackRun: string): Plan {
  const { experiment, file, packaged, root } = definition
  const replayed = env.TRIALS_REPLAY?.trim()
  const recording = replayed ? readRecording(resolve(root, replayed)) : undefined
  const settings = readSettings(experiment, recording ? replaySettings(recording, experiment, env) : env, fallbackRun)
  const trials = planTrials(experiment, settings)
  // Whatever is inside a package is lost at the next install.
  const home = packaged ? join(root, 'experiments', experiment.name) : dirname(file)
  const runsDir = settings.out === null ? join(home, 'runs') : resolve(root, settings.out, experiment.name)
  return {
    ...definition,
    env,
    settings,
    arms: planArms(experiment, settings),
    trials: recording ? recordedTrials(recording, experiment, trials) : trials,
    recording,
    runDir: join(runsDir, settings.run),
  }
}

/** The arms that at least one selected trial is on. */
export function selectedArms({ arms, trials }: Pick<Plan, 'arms' | 'trials'>): PlannedArm[] {
  const names = new Set(trials.map(({ arm }) => arm.name))
  return arms.filter(({ name }) => names.has(name))
}

/** Where the latest gate evidence and the ledger are. */
export function artifactsDir({ root, experiment }: Definition): string {
  return join(root, 'artifacts', experiment.name)
}

export function phaseTimeoutS({ experiment }: Pick<Plan, 'experiment'>): number {
  return experiment.phaseTimeoutS ?? 120
}
