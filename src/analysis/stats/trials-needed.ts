import { ALPHA, chiSquareQuantile, normalQuantile, tQuantile } from './distributions.ts'
import { standardError, type VariancePart } from './mean-difference.ts'

const MOST_TRIALS = 1e6

/** A few trials often show less spread than there is, so the variance is taken at this upper confidence limit. */
const SPREAD_CONFIDENCE = 0.7

/**
 * About how many trials a cell settle a ratio, whatever its true value: the smallest n at which every estimate is either
 * equivalent or different, (t(0.975) + t(0.95)) se ≤ ln margin. The ratio seen so far plays no part. It is undecided,
 * so it may be noise, and a run sized to confirm it would mostly fail.
 */
export function trialsToSettle(parts: readonly VariancePart[], margin: number): number | null {
  const { df: seen } = standardError(parts)
  const allowance = Math.sqrt(seen / chiSquareQuantile(1 - SPREAD_CONFIDENCE, seen))
  const most = Math.log(margin) / allowance
  const errorAt = (n: number) => standardError(parts.map(({ variance }) => ({ variance, n })))
  const byNormal = (((normalQuantile(1 - ALPHA / 2) + normalQuantile(1 - ALPHA)) * errorAt(1).error) / most) ** 2
  const start = Math.max(Math.ceil(byNormal), Math.min(...parts.map(({ n }) => n)) + 1)
  for (let n = start; n <= MOST_TRIALS; n = Math.ceil(n * 1.02)) {
    const { error, df } = errorAt(n)
    if ((tQuantile(1 - ALPHA / 2, df) + tQuantile(1 - ALPHA, df)) * error <= most) return n
  }
  return null
}
