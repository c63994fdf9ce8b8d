import { dirname, join, resolve } from 'node:path'
import type { Environment } from '../config/environment.ts'
import { readSettings, type Settings } from '../config/settings.ts'
import type { Experiment } from '../definition/experiment.ts'
import { type PlannedArm, type PlannedTrial, planArms, planTrials } from './matrix.ts'

/** An experiment, and where it was found. */
export interface Definition {
  experiment: Experiment
  /** The experiment file. */
  file: string
  /** How to load it again: its path from the root, or its name in a package. */
  source: string
  packaged: boolean
  /** The project's root, where `.env` and `artifacts/` are. */
  root: string
}

/** All that follows from a definition and the settings, before anything is started. */
export interface Plan extends Definition {
  env: Environment
  settings: Settings
  arms: PlannedArm[]
  trials: PlannedTrial[]
  runDir: string
}

export function makePlan(definition: Definition, env: Environment, fallbackRun: string): Plan {
  const { experiment, file, packaged, root } = definition
  const settings = readSettings(experiment, env, fallbackRun)
  // Whatever is inside a package is lost at the next install.
  const home = packaged ? join(root, 'experiments', experiment.name) : dirname(file)
  const runsDir = settings.out === null ? join(home, 'runs') : resolve(root, settings.out, experiment.name)
  return {
    ...definition,
    env,
    settings,
    arms: planArms(experiment, settings),
    trials: planTrials(experiment, settings),
    runDir: join(runsDir, settings.run),
  }
}

/** Where the latest gate evidence and the ledger are. */
export function artifactsDir({ root, experiment }: Definition): string {
  return join(root, 'artifacts', experiment.name)
}

export function phaseTimeoutS({ experiment }: Plan): number {
  return experiment.phaseTimeoutS ?? 120
}
