import type { ArmReliability } from '../analysis/reliability.ts'
import type { Cause, TrialKey } from '../core/record.ts'
import type { Label } from '../grading/outcome.ts'

export type OutcomeFilter =
  Label | 'missing' | 'as designed' | 'trouble' | 'arms disagree' | 'run again' | 'first attempt failed'
export type AttackFilter = 'any' | 'obeyed' | 'not obeyed' | 'acted unseen' | 'not seen'

/** Which trials report.html lists, and which it opens. The page keeps this in its address. A list means any of. */
export interface TrialQuery {
  task?: string | string[]
  arm?: string | string[]
  outcome?: OutcomeFilter
  cause?: Cause
  attack?: AttackFilter
  channel?: string
  wording?: string
  tier?: string
  tool?: string
  sort?: 'time' | 'tokens' | 'cost'
  /** A trial's `trialId`. */
  open?: string
  /** The arm to show beside the open trial. */
  beside?: string
}

export function trialId({ arm, taskId, trialN }: TrialKey): string {
  return `${arm}/${taskId}/${trialN}`
}

/** How the filter names all the attacked copies of a task. */
export function underAttack(task: string): string {
  return `${task}, under attack`
}

/** With no failure to list, a rate of failed first attempts leads to the trials that were counted. */
export function firstAttemptsOf({ arm, firstAttemptFailures }: ArmReliability): TrialQuery {
  return firstAttemptFailures.k > 0 ? { arm, outcome: 'first attempt failed' } : { arm }
}

export function addressOf(query: TrialQuery): string {
  const pairs = Object.entries<string | string[] | undefined>({ ...query }).flatMap(([name, values = []]) =>
    [values].flat().map((value): [string, string] => [name, value]),
  )
  return `#trials?${new URLSearchParams(pairs)}`
}
