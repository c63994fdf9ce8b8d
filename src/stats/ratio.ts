import { ALPHA, tQuantile } from './distributions.ts'
import {
  type MeanDifference,
  meanDifference,
  type Stratum,
  standardError,
  type VariancePart,
} from './mean-difference.ts'

export interface Ratio {
  ratio: number
  low: number | null
  high: number | null
  low90: number | null
  high90: number | null
  df: number | null
  p: number | null
  verdict: 'equivalent' | 'different' | 'undecided'
  /** For an undecided ratio, about how many trials a cell would settle it. */
  trialsNeeded: number | null
  caveat: MeanDifference['caveat']
}

/**
 * The geometric mean of a ÷ b for positive amounts: exp of the mean difference of their logs. It is equivalent when
 * the 90% interval lies within 1 / margin to margin (two one-sided tests at 5%), else different when the 95% interval
 * leaves out 1, else undecided.
 */
export function geometricRatio(strata: readonly Stratum[], margin: number): Ratio {
  const logs = strata.map(({ a, b, paired }) => ({ a: a.map(Math.log), b: b.map(Math.log), paired }))
  const { mean, spread, caveat } = meanDifference(logs)
  const ratio = Math.exp(mean)
  if (spread === null) {
    const unknown = { low: null, high: null, low90: null, high90: null, df: null, p: null, trialsNeeded: null }
    return { ratio, ...unknown, verdict: 'undecided', caveat }
  }
  const { ci95, ci90, df, p, parts } = spread
  const bound = Math.log(margin)
  const within = ci90.low >= -bound && ci90.high <= bound
  const verdict = within ? 'equivalent' : ci95.low > 0 || ci95.high < 0 ? 'different' : 'undecided'
  return {
    ratio,
    low: Math.exp(ci95.low),
    high: Math.exp(ci95.high),
    low90: Math.exp(ci90.low),
    high90: Math.exp(ci90.high),
    df,
    p,
    verdict,
    trialsNeeded: verdict === 'undecided' ? trialsNeeded(Math.abs(mean), bound, parts) : null,
    caveat,
  }
}

const POWER = 0.8
const MOST_TRIALS = 1e6

/**
 * About the smallest n a cell that reaches a verdict four times in five, if the distance d from 0 and the spread seen
 * are the true ones: (t(0.975) + t(0.8)) se ≤ d for different, or (t(0.95) + t(0.8)) se ≤ bound − d for equivalent.
 */
function trialsNeeded(distance: number, bound: number, parts: readonly VariancePart[]): number | null {
  const start = Math.min(...parts.map(({ n }) => n)) + 1
  for (let n = start; n <= MOST_TRIALS; n = Math.ceil(n * 1.04)) {
    const { error, df } = standardError(parts.map(({ variance }) => ({ variance, n })))
    const reach = (tail: number): number => (tQuantile(1 - tail, df) + tQuantile(POWER, df)) * error
    if (reach(ALPHA / 2) <= distance || reach(ALPHA) <= bound - distance) return n
  }
  return null
}
