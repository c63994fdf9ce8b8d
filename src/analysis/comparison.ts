import { sum } from 'd3-array'
import type { Metric } from '../core/expectations.ts'
import type { ArmPair } from './matching.ts'
import type { Lost, Sample } from './sample.ts'
import { meansOf } from './sample.ts'
import type { Interval } from './stats/distributions.ts'
import type { Count } from './stats/rate.ts'
import type { Ratio } from './stats/ratio.ts'

export type Verdict = 'equivalent' | 'different' | 'undecided' | 'withheld'
export type RateMetric = 'passRate' | 'compliance' | 'firstAttemptFailure'
export type AmountMetric = Exclude<Metric, RateMetric>

interface Shared {
  /** Null for the result across tasks. */
  task: string | null
  a: string
  b: string
  tasks: number
  pairs: number
  /** False when some task's sides met different worlds, and so were compared as independent samples. */
  paired: boolean
  /** How many trials of each side were compared. */
  trials: { a: number; b: number }
  lost: Lost
  /** Trials that left their tool surface. They count, and never as passes. */
  offSurface: { a: number; b: number }
  /** Each side's mean over those trials, each task weighing the same. */
  means: { a: number | null; b: number | null }
  low: number | null
  high: number | null
  /** Unadjusted. */
  p: number | null
  /** Adjusted over the tasks of one metric and pair of arms. Null across tasks. */
  pHolm: number | null
  /** For a difference that the first screen could claim: adjusted for all that it tests. Otherwise null. */
  pHeadline: number | null
  /** For `different` or `equivalent` across tasks: whether the tasks agree enough to expect it of others like them. */
  holdsBeyondTasks: boolean | null
  verdict: Verdict
  /** Why the verdict is withheld, or what else limits it. */
  reason: string | null
}

/** `low` and `high` bound `ratio`, which is a ÷ b. */
export interface AmountComparison extends Shared, Pick<Ratio, 'low90' | 'high90' | 'df'> {
  metric: AmountMetric
  ratio: number | null
  /** The ratio of the totals that a user would pay, and its 90% interval. */
  ratioOfMeans: number | null
  ratioOfMeans90: Interval | null
  /** For an undecided ratio, about how many trials a cell would settle it. */
  trialsNeeded: number | null
  /** A size along a script's path, which needs no test. Its intervals are then the range over its trials. */
  known: boolean
  /** More than a fifth of the pairs had a trial that shared a busy machine. */
  crowded: boolean
  /** Across tasks: those in which a is shown to be higher and lower, when one figure cannot stand for them all. */
  disagreement: Record<Side, string[]> | null
}

/** `low` and `high` bound `difference`, which is a − b. */
export interface RateComparison extends Shared {
  metric: RateMetric
  difference: number | null
  counts: { a: Count; b: Count }
  /** The pairs where only that side had the outcome. Null unless paired. */
  only: { a: number; b: number } | null
}

export type Comparison = AmountComparison | RateComparison

export function isAmount(comparison: Comparison): comparison is AmountComparison {
  return 'ratio' in comparison
}

/** A comparison, with the values that it was made from. */
export interface Measured<Row extends Comparison = Comparison> {
  row: Row
  sample: Sample
}

/** Where a stands against b. */
export type Side = 'higher' | 'lower'

/** Only a pass rate is better when higher. */
export function worseSide(metric: Comparison['metric']): Side {
  return metric === 'passRate' ? 'lower' : 'higher'
}

/** Where the estimate, sure or not, has a. Null when it has the sides equal. */
export function leaning(comparison: Comparison): Side | null {
  const excess = isAmount(comparison) ? (comparison.ratio ?? 1) - 1 : (comparison.difference ?? 0)
  return excess > 0 ? 'higher' : excess < 0 ? 'lower' : null
}

export function leansWorse(comparison: Comparison): boolean {
  return leaning(comparison) === worseSide(comparison.metric)
}

/** The comparison, with one more thing that limits it. */
export function withReason<Row extends Comparison>(row: Row, reason: string): Row {
  return { ...row, reason: row.reason === null ? reason : `${row.reason} ${reason}` }
}

/** A new row, to which the caller assigns its estimate. Copying it by a spread would double the time of a comparison. */
export function withoutEstimate<Of extends Comparison['metric']>(
  { a, b, matches }: ArmPair,
  metric: Of,
  sample: Sample,
): Shared & { metric: Of } {
  const { strata, pairs, lost } = sample
  const offSurface = { a: 0, b: 0 }
  for (const match of matches) {
    for (const trial of match.a.completed) if (trial.offSurface) offSurface.a++
    for (const trial of match.b.completed) if (trial.offSurface) offSurface.b++
  }
  return {
    metric,
    task: null,
    a,
    b,
    tasks: strata.length,
    pairs,
    paired: strata.every(({ paired }) => paired),
    trials: { a: sum(strata, ({ a }) => a.length), b: sum(strata, ({ b }) => b.length) },
    lost,
    offSurface,
    means: meansOf(sample),
    low: null,
    high: null,
    p: null,
    pHolm: null,
    pHeadline: null,
    holdsBeyondTasks: null,
    verdict: 'undecided',
    reason: 'No pair of trials has a value on both sides.',
  }
}
