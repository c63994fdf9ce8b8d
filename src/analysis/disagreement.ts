import { listSome } from '../system/text/format.ts'
import { isWithin } from './amounts.ts'
import type { Comparison } from './comparison.ts'
import { type AmountComparison, isAmount, leaning, type Side, withReason } from './comparison.ts'

/**
 * The result across tasks, saying so when it cannot stand for them all: some are shown to be higher and others lower,
 * or the ratio is within the margin and the costly tasks are shown to move the total beyond it.
 */
export function withDisagreement(row: Comparison, shown: Comparison[], margin: number): Comparison {
  if (!isAmount(row) || row.verdict === 'withheld' || row.tasks < 2) return row
  const on = (side: Side): string[] => shown.filter((task) => leaning(task) === side).flatMap(({ task }) => task ?? [])
  const disagreement = { higher: on('higher'), lower: on('lower') }
  const { ratio, ratioOfMeans90: total } = row
  const isTotalBeyond = total !== null && Math.max(total.low, 1 / total.high) > margin
  const movesTotal = shown.length > 0 && isTotalBeyond && isWithin({ low: ratio ?? 1, high: ratio ?? 1 }, margin)
  if (!movesTotal && (disagreement.higher.length === 0 || disagreement.lower.length === 0)) return row
  const marked = { ...row, disagreement, trialsNeeded: null }
  return withReason(marked, describeDisagreement(marked))
}

function describeDisagreement({ a, disagreement }: AmountComparison): string {
  const sides = Object.entries(disagreement ?? {}).filter(([, tasks]) => tasks.length > 0)
  const where = sides.map(([side, tasks]) => `${side} in ${listSome(tasks)}`).join(', and ')
  return `The tasks disagree: ${a} is ${where}${sides.length === 1 ? ' alone' : ''}.`
}
