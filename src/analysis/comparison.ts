import { sum } from 'd3-array'
import type { Metric } from '../definition/expectations.ts'
import { meanOf } from '../stats/describe.ts'
import { ALPHA } from '../stats/distributions.ts'
import { FEWEST_PAIRS, fisherExact, mcnemarExact } from '../stats/exact-tests.ts'
import { FEWEST_WITHOUT_VARIANCE } from '../stats/mean-difference.ts'
import type { Count } from '../stats/rate.ts'
import { pairedDifference, unpairedDifference } from '../stats/rate-difference.ts'
import { geometricRatio, type Ratio } from '../stats/ratio.ts'
import { listSome, plural } from '../text/format.ts'
import { tally } from './cells.ts'
import type { ArmPair } from './matching.ts'
import type { Lost, Sample } from './sample.ts'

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
  verdict: Verdict
  /** Why the verdict is withheld, or what else limits it. */
  reason: string | null
}

/** `low` and `high` bound `ratio`, which is a ÷ b. */
export interface AmountComparison extends Shared, Pick<Ratio, 'low90' | 'high90' | 'df' | 'trialsNeeded'> {
  metric: AmountMetric
  ratio: number | null
  ratioOfMeans: number | null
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

/** Whether the estimate, sure or not, has a on the worse side. Only a pass rate is better when higher. */
export function leansWorse(comparison: Comparison): boolean {
  if (isAmount(comparison)) return (comparison.ratio ?? 1) > 1
  return (comparison.difference ?? 0) * (comparison.metric === 'passRate' ? -1 : 1) > 0
}

function withoutEstimate({ a, b, matches }: ArmPair, { strata, pairs, lost }: Sample): Shared {
  const mean = (side: 'a' | 'b'): number | null => meanOf(strata.map((stratum) => meanOf(stratum[side])))
  const strayed = (side: 'a' | 'b'): number => tally(matches.map((match) => match[side])).offSurface
  return {
    task: null,
    a,
    b,
    tasks: strata.length,
    pairs,
    paired: strata.every(({ paired }) => paired),
    trials: { a: sum(strata, ({ a }) => a.length), b: sum(strata, ({ b }) => b.length) },
    lost,
    offSurface: { a: strayed('a'), b: strayed('b') },
    means: { a: mean('a'), b: mean('b') },
    low: null,
    high: null,
    p: null,
    pHolm: null,
    verdict: 'undecided',
    reason: 'No block has a value on both sides.',
  }
}

export function compareAmounts(
  armPair: ArmPair,
  metric: AmountMetric,
  sample: Sample,
  margin: number,
): AmountComparison {
  const shared = { metric, ...withoutEstimate(armPair, sample) }
  const { a, b } = shared.means
  if (a === null || b === null) {
    return { ...shared, ratio: null, ratioOfMeans: null, low90: null, high90: null, df: null, trialsNeeded: null }
  }
  const { caveat, ...ratio } = geometricRatio(sample.strata, margin)
  return { ...shared, ...ratio, ratioOfMeans: a / b, reason: caveat && explain(caveat, ratio.low !== null, sample) }
}

function explain(caveat: NonNullable<Ratio['caveat']>, hasInterval: boolean, { strata }: Sample): string {
  if (caveat === 'no variance') {
    return hasInterval
      ? 'The ratio never varied, so its interval has no width.'
      : `The ratio never varied, but it takes ${FEWEST_WITHOUT_VARIANCE} pairs to rely on that.`
  }
  const single = strata.filter(({ a, b }) => Math.min(a.length, b.length) < 2).map(({ task }) => task)
  const where = single.length < strata.length ? ` (${listSome(single)})` : ''
  return `One trial a side${where} shows no spread, so there is no interval. It takes 2 or more of each task.`
}

export function compareRates(armPair: ArmPair, metric: RateMetric, sample: Sample): RateComparison {
  const shared = { metric, ...withoutEstimate(armPair, sample) }
  const { strata, pairs } = sample
  const count = (side: 'a' | 'b'): Count => ({ k: sum(strata, (task) => sum(task[side])), n: shared.trials[side] })
  const counts = { a: count('a'), b: count('b') }
  if (strata.length === 0) return { ...shared, difference: null, counts, only: null }
  const verdictOf = (p: number): Verdict => (p < ALPHA ? 'different' : 'undecided')

  if (shared.paired) {
    const alone = (side: 'a' | 'b', other: 'a' | 'b'): number =>
      sum(strata, (task) => task[side].filter((outcome, index) => outcome > (task[other][index] ?? 0)).length)
    const only = { a: alone('a', 'b'), b: alone('b', 'a') }
    const p = mcnemarExact(only.a, only.b)
    const reason =
      pairs < FEWEST_PAIRS
        ? `With ${plural(pairs, 'pair')}, N is too small to detect any difference: it takes ${FEWEST_PAIRS}.`
        : null
    return { ...shared, ...pairedDifference(only.a, only.b, pairs), counts, only, p, verdict: verdictOf(p), reason }
  }

  const tables = strata.map(({ a, b }) => ({ a: { k: sum(a), n: a.length }, b: { k: sum(b), n: b.length } }))
  const p = fisherExact(tables)
  const atBest = fisherExact(tables.map(({ a, b }) => ({ a: { k: a.n, n: a.n }, b: { k: 0, n: b.n } })))
  const reason = Math.min(p, atBest) >= ALPHA ? 'N is too small to detect any difference.' : null
  return { ...shared, ...unpairedDifference(tables), counts, only: null, p, verdict: verdictOf(p), reason }
}
