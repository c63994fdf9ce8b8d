import { meanOf } from '../system/describe.ts'
import { isWithin } from './amounts.ts'
import type { Measured } from './comparison.ts'
import { isAmount } from './comparison.ts'
import { ALPHA } from './stats/distributions.ts'
import { meanDifference } from './stats/mean-difference.ts'

/** Fewer tasks than this all lean one way by chance more than once in twenty, however closely they agree. */
const FEWEST_TASKS = 6

/**
 * A verdict speaks of the run's own tasks. This takes them as a sample of others, with each task's result as one value,
 * and asks whether the verdict still stands. A difference must do so as one of `among` (Bonferroni).
 */
export function holdsBeyond({ row, sample }: Measured, margin: number, among: number): boolean | null {
  if (row.verdict !== 'different' && row.verdict !== 'equivalent') return null
  if (sample.strata.length < FEWEST_TASKS || sample.hasFailedScript) return false
  const byTask = (side: 'a' | 'b'): number[] =>
    sample.strata.map((task) => meanOf(isAmount(row) ? task[side].map(Math.log) : task[side]) ?? 0)
  const { spread } = meanDifference([{ a: byTask('a'), b: byTask('b'), paired: true }])
  if (!spread) return false
  if (row.verdict === 'different') return (spread.p ?? 0) * among < ALPHA
  return isWithin({ low: Math.exp(spread.ci90.low), high: Math.exp(spread.ci90.high) }, margin)
}
