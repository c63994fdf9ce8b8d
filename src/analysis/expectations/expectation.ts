import { DEFAULT_METRIC, type Expectations, isRate } from '../../core/expectations.ts'
import type { Rules } from '../comparisons.ts'
import { SHARED_STATE } from '../comparisons.ts'
import { marginOf, pointsOf } from '../wording.ts'

export interface Expectation {
  name: string
  /**
   * `undecided`: the run set out to answer it, and its data support neither answer.
   * `not checked`: a run of this kind or selection cannot answer it.
   */
  status: 'met' | 'failed' | 'undecided' | 'not checked'
  detail: string
}

export type Judgement = Omit<Expectation, 'name'>
export type NoWorse = NonNullable<Expectations['noWorse']>[number]
export type NoRegression = NonNullable<Expectations['noRegression']>[number]

/** No expectation of success can be judged once trials have shared state. */
export function judgeShared({ sharedState }: Rules, { metric = DEFAULT_METRIC }: NoRegression): Judgement | undefined {
  return metric === 'passRate' && sharedState.length > 0 ? { status: 'undecided', detail: SHARED_STATE } : undefined
}

export const NOT_SELECTED: Judgement = {
  status: 'not checked',
  detail: 'No task that bears on it was selected on both arms.',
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

export function noRegressionName({ arm, than, metric = DEFAULT_METRIC }: NoRegression): string {
  return `no regression of ${arm} against ${than} on ${metric}`
}

export function complianceName(relation: 'at most' | 'below', share: number): string {
  return `compliance ${relation} ${Number((share * 100).toFixed(4))}%`
}
