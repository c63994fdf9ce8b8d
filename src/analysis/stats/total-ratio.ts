import { mean } from 'd3-array'
import { meanOf } from '../../system/describe.ts'
import type { Interval } from './distributions.ts'
import { meanDifference, type Stratum, type VariancePart } from './mean-difference.ts'

export interface TotalRatio {
  ratio: number
  /** Null when the data cannot show their own spread. */
  ci90: Interval | null
  parts: VariancePart[]
}

/**
 * What one trial of each task adds up to on a, ÷ the same on b. By the delta method its logarithm varies as the mean of
 * a / ā − b / b̄ does, which gives the t interval.
 */
export function totalRatio(strata: readonly Stratum[]): TotalRatio {
  const [meanA, meanB] = [mean(strata, ({ a }) => meanOf(a)) ?? 0, mean(strata, ({ b }) => meanOf(b)) ?? 0]
  const ratio = meanA / meanB
  const { spread } = meanDifference(
    strata.map(({ a, b, paired }) => ({ a: a.map((x) => x / meanA), b: b.map((y) => y / meanB), paired })),
  )
  return {
    ratio,
    ci90: spread && { low: ratio * Math.exp(spread.ci90.low), high: ratio * Math.exp(spread.ci90.high) },
    parts: spread?.parts ?? [],
  }
}
