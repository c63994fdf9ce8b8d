import { sum } from 'd3-array'
import { plural } from '../system/text/format.ts'
import { type RateComparison, type RateMetric, type Verdict, withoutEstimate, worseSide } from './comparison.ts'
import type { ArmPair } from './matching.ts'
import type { Sample } from './sample.ts'
import { ALPHA } from './stats/distributions.ts'
import { FEWEST_PAIRS, fisherExact, mcnemarExact, type TwoCounts } from './stats/exact-tests.ts'
import { lossBound } from './stats/loss-bound.ts'
import type { Count } from './stats/rate.ts'
import { pairedDifference, unpairedDifference } from './stats/rate-difference.ts'

export function compareRates(armPair: ArmPair, metric: RateMetric, sample: Sample): RateComparison {
  const shared = withoutEstimate(armPair, metric, sample)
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
        ? `With ${plural(pairs, 'pair')}, N is too small to detect any difference by the paired test: it takes ${FEWEST_PAIRS}.`
        : null
    const estimate = pairedDifference(only.a, only.b, pairs)
    return Object.assign(shared, estimate, { counts, only, p, verdict: verdictOf(p), reason })
  }

  const tables = tablesOf(sample)
  const p = fisherExact(tables)
  const atBest = fisherExact(tables.map(({ a, b }) => ({ a: { k: a.n, n: a.n }, b: { k: 0, n: b.n } })))
  const reason = Math.min(p, atBest) >= ALPHA ? 'N is too small to detect any difference.' : null
  return { ...shared, ...unpairedDifference(tables), counts, only: null, p, verdict: verdictOf(p), reason }
}

export function tablesOf({ strata }: Sample): TwoCounts[] {
  return strata.map(({ a, b }) => ({ a: { k: sum(a), n: a.length }, b: { k: sum(b), n: b.length } }))
}

/** The largest loss of a against b, as a share, that the data do not rule out. */
export function largestLoss({ metric, only, pairs, low, high }: RateComparison): number {
  const isHigherWorse = worseSide(metric) === 'higher'
  if (only === null) return isHigherWorse ? (high ?? 1) : -(low ?? -1)
  return isHigherWorse ? lossBound(only.a, only.b, pairs) : lossBound(only.b, only.a, pairs)
}
