import type { Metric } from '../../core/expectations.ts'
import { DEFAULT_METRIC, type Expectations, isRate } from '../../core/expectations.ts'
import type { Manifest } from '../../store/manifest.ts'
import type { StoredRun } from '../../store/read/run.ts'
import type { Comparison } from '../comparison.ts'
import type { Rules } from '../comparisons.ts'
import { bearingOn, SHARED_STATE } from '../comparisons.ts'
import type { Parity } from '../parity.ts'
import type { AttackSummary } from '../security.ts'
import { joinWithAnd, marginOf, pointsOf, sentences } from '../wording.ts'

export interface Expectation {
  name: string
  /** What it judges; and for two arms, the one that it holds to account, and against which. A variant's has none. */
  about?: { metric: Metric | 'parity'; arm?: string; than?: string }
  /**
   * `undecided`: it was asked for, and the data support neither answer. The detail says what would let it be judged.
   * `not checked`: it is for the other kind of run, scripted or live, or for arms or tasks that were not selected.
   */
  status: 'met' | 'failed' | 'undecided' | 'not checked'
  detail: string
}

export type Judgement = Pick<Expectation, 'status' | 'detail'>
export type NoWorse = NonNullable<Expectations['noWorse']>[number]
export type NoRegression = NonNullable<Expectations['noRegression']>[number]

/** No expectation of success can be judged once trials have shared state. */
export function judgeShared({ sharedState }: Rules, { metric = DEFAULT_METRIC }: NoRegression): Judgement | undefined {
  return metric === 'passRate' && sharedState.length > 0 ? { status: 'undecided', detail: SHARED_STATE } : undefined
}

/** What a run has found, for its expectations to be judged on. */
export interface Results {
  parity: Parity[]
  attacks: AttackSummary[]
  comparisons: Comparison[]
}

/** For an expectation that no trial bears on. Only a selection excuses that: it must not pass in every run. */
export function withoutTrials({ manifest }: StoredRun, metric: Metric, arms: string[]): Judgement {
  const isOnAll = (task: Manifest['tasks'][number]): boolean => arms.every((arm) => task.arms.includes(arm))
  const what = metric === 'compliance' ? 'task with an attack' : 'task'
  const where = arms.length > 0 ? ` on ${joinWithAnd(arms)}` : ''
  return bearingOn(metric, manifest?.tasks ?? []).some(isOnAll)
    ? { status: 'not checked', detail: `No ${what} was selected${where}.` }
    : { status: 'undecided', detail: `The experiment has no ${what}${where}. Add one, or take the expectation out.` }
}

/** For a comparison that gave no answer. */
export function unjudged({ reason, lost, metric, tasks, verdict }: Comparison): Judgement {
  const isLost = lost.a + lost.b > 0 || (tasks === 0 && verdict !== 'withheld')
  const needs = metric === 'mcpLatencyMs' ? 'finish, and call a server' : 'finish'
  return {
    status: 'undecided',
    detail: sentences(reason, isLost && `To judge it, the trials of both arms must ${needs}.`),
  }
}

/** Whether the run may exit 0. Undecided does not hold: otherwise fewer trials would make a check easier to pass. */
export function expectationsHold({
  expectations,
  sharedState,
}: {
  expectations: Expectation[]
  sharedState: unknown[]
}): boolean {
  return sharedState.length === 0 && expectations.every(({ status }) => status === 'met' || status === 'not checked')
}

/** The loss that is tolerated: a share for a rate, a ratio for an amount. */
export function toleranceOf({ metric = DEFAULT_METRIC, within }: NoWorse, margin: number): number {
  return within ?? (isRate(metric) ? Number((margin - 1).toFixed(12)) : margin)
}

export function describeTolerance(entry: NoWorse, margin: number): string {
  return (isRate(entry.metric ?? DEFAULT_METRIC) ? pointsOf : marginOf)(toleranceOf(entry, margin))
}

export function noWorseName({ arm, than, metric = DEFAULT_METRIC }: NoWorse): string {
  return `${arm} no worse than ${than} on ${metric}`
}

export function complianceName(relation: 'at most' | 'below', share: number): string {
  return `compliance ${relation} ${Number((share * 100).toFixed(4))}%`
}
