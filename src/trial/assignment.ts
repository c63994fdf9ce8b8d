import { allowedTools, type Surface } from '../agents/claude-code/command.ts'
import type { PlannedTrial } from '../run/matrix.ts'
import type { TrialKey } from '../store/record.ts'
import type { Store } from '../store/store.ts'
import type { Rig } from './rig.ts'

/** What all of a job's gates and trials are run with. */
export interface Means {
  rig: Rig
  executable: string
  job: string
  /** Aborts the job's agents. */
  signal: AbortSignal
}

/** A trial, with all that it needs to run. */
export interface Assignment extends PlannedTrial, Means {
  surface: Surface
  store: Store
}

export function keyOf({ arm, task, trialN }: PlannedTrial): TrialKey {
  return { arm: arm.name, taskId: task.id, trialN }
}

export function toolsAllowedIn({ rig, arm, surface }: Assignment): string[] {
  return allowedTools({ arm, surface, serverName: rig.plan.experiment.name })
}
