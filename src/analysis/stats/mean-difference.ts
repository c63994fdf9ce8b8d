import { sum, variance } from 'd3-array'
import { meanOf } from '../../system/describe.ts'
import { ALPHA, type Interval, tQuantile, tTwoSided } from './distributions.ts'

/** One task's values on two arms, neither empty. When paired, `a[i]` and `b[i]` met the same world. */
export interface Stratum {
  a: readonly number[]
  b: readonly number[]
  paired: boolean
}

/** One sample's share of the estimate's variance is `variance / n`. */
export interface VariancePart {
  variance: number
  n: number
}

export interface MeanDifference {
  mean: number
  /** Null when the data cannot show their own spread. */
  spread: { ci95: Interval; ci90: Interval; df: number | null; p: number | null; parts: VariancePart[] } | null
  /** Why there is no spread, or why the interval has no width. */
  caveat: 'one value' | 'no variance' | null
}

/** So many equal values put the median on their side of any bound at the 5% level: 0.5⁵ = 0.03. */
export const FEWEST_WITHOUT_VARIANCE = 5

/**
 * The equal-weight mean over K tasks of a − b, with a t interval. Each sample (a task's paired differences, or each
 * arm of an unpaired task) adds v = s² / (n K²) to the variance, and df = (Σv)² / Σ(v² / (n − 1)) (Welch and
 * Satterthwaite). With one task this is the paired t test, or Welch's. It speaks of these tasks, not of others.
 */
export function meanDifference(strata: readonly Stratum[]): MeanDifference {
  const center = sum(strata, ({ a, b }) => (meanOf(a) ?? 0) - (meanOf(b) ?? 0)) / strata.length
  const samples: (readonly number[])[] = []
  for (const { a, b, paired } of strata) {
    if (paired) samples.push(a.map((value, i) => value - (b[i] ?? 0)))
    else samples.push(a, b)
  }
  if (samples.some(({ length }) => length < 2)) return { mean: center, spread: null, caveat: 'one value' }

  const parts = samples.map((values) => ({ variance: (variance(values) ?? 0) / strata.length ** 2, n: values.length }))
  const { error, df } = standardError(parts)
  // Equal ratios of unequal amounts differ in their last bits.
  if (error < 1e-12) {
    const point = { low: center, high: center }
    const enough = sum(strata, ({ a, b }) => Math.min(a.length, b.length)) >= FEWEST_WITHOUT_VARIANCE
    const spread = { ci95: point, ci90: point, df: null, p: center === 0 ? 1 : null, parts }
    return { mean: center, spread: enough ? spread : null, caveat: 'no variance' }
  }
  const interval = (tail: number): Interval => {
    const reach = tQuantile(1 - tail, df) * error
    return { low: center - reach, high: center + reach }
  }
  const spread = { ci95: interval(ALPHA / 2), ci90: interval(ALPHA), df, p: tTwoSided(center / error, df), parts }
  return { mean: center, spread, caveat: null }
}

export function standardError(parts: readonly VariancePart[]): { error: number; df: number } {
  const total = sum(parts, ({ variance, n }) => variance / n)
  return { error: Math.sqrt(total), df: total ** 2 / sum(parts, ({ variance, n }) => (variance / n) ** 2 / (n - 1)) }
}
