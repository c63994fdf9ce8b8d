import { extent, mean } from 'd3-array'
import type { Interval } from './distributions.ts'
import { type MeanDifference, meanDifference, type Stratum, type VariancePart } from './mean-difference.ts'

export interface Ratio {
  ratio: number
  low: number | null
  high: number | null
  low90: number | null
  high90: number | null
  df: number | null
  p: number | null
  verdict: 'equivalent' | 'different' | 'undecided'
  /** What the variance of its logarithm is made of. Empty when there is no interval. */
  parts: VariancePart[]
  caveat: MeanDifference['caveat']
}

/**
 * The geometric mean of a ÷ b for positive amounts: exp of the mean difference of their logs. It is equivalent when
 * the 90% interval lies within 1 / margin to margin (two one-sided tests at 5%), else different when the 95% interval
 * leaves out 1, else undecided.
 */
export function geometricRatio(strata: readonly Stratum[], margin: number): Ratio {
  const logs = strata.map(({ a, b, paired }) => ({ a: a.map(Math.log), b: b.map(Math.log), paired }))
  const { mean: center, spread, caveat } = meanDifference(logs)
  const ratio = Math.exp(center)
  if (spread === null) {
    const unknown = { low: null, high: null, low90: null, high90: null, df: null, p: null, parts: [] }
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
    parts,
    caveat,
  }
}

/** The geometric means over tasks of each task's lowest and highest a ÷ b. Unpaired, any a may meet any b. */
export function ratioRange(strata: readonly Stratum[]): Interval {
  const ends = strata.map(({ a, b, paired }) => {
    if (paired) return extremes(a.map((value, index) => value / (b[index] ?? value)))
    const [ofA, ofB] = [extremes(a), extremes(b)]
    return { low: ofA.low / ofB.high, high: ofA.high / ofB.low }
  })
  const across = (end: keyof Interval): number => Math.exp(mean(ends, (task) => Math.log(task[end])) ?? 0)
  return { low: across('low'), high: across('high') }
}

function extremes(values: readonly number[]): Interval {
  const [low = 1, high = 1] = extent(values)
  return { low, high }
}
