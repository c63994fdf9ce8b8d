import { formatP, plural } from '../system/text/format.ts'
import { type Comparison, isAmount, leaning, type Measured, type Side, withReason } from './comparison.ts'
import { tablesOf } from './rates.ts'
import { ALPHA } from './stats/distributions.ts'
import { adjustTogether } from './stats/family.ts'
import { fisherHigher, mcnemarHigher, type OneSidedTest, tHigher } from './stats/one-sided.ts'

/** A size along a script's path is no matter of chance, so it needs no adjustment. */
export function isKnown(row: Comparison): boolean {
  return isAmount(row) && row.known
}

/**
 * The tests that can show a to be on one side of b. Pairs of outcomes get two: McNemar's is the stronger when the seed
 * decides much, and Fisher's when there are few trials.
 */
export function testsOf({ row, sample }: Measured, side: Side): OneSidedTest[] {
  if (isAmount(row)) {
    // Sides that never differed had no chance of a small p.
    if (row.known || row.low === null || (row.df === null && row.p === 1)) return []
    const tail = (row.p ?? 0) / 2
    return [tHigher(leaning(row) === side ? tail : 1 - tail, Math.min(row.trials.a, row.trials.b))]
  }
  const [x, y] = side === 'higher' ? (['a', 'b'] as const) : (['b', 'a'] as const)
  const tables = tablesOf(sample).map((table) => ({ a: table[x], b: table[y] }))
  return [fisherHigher(tables), ...(row.only ? [mcnemarHigher(row.only[x], row.only[y])] : [])]
}

/** For each comparison that found a difference by a test, its p adjusted over all of them, taken both ways. */
export function adjustBothWays(measured: Measured[]): Map<Comparison, number> {
  const isClaim = (row: Comparison): boolean => row.verdict === 'different' && !isKnown(row)
  if (!measured.some(({ row }) => isClaim(row))) return new Map()
  const claims = measured.flatMap((one) =>
    (['higher', 'lower'] as const).map((side) => ({ row: one.row, side, tests: testsOf(one, side), weight: 1 })),
  )
  const adjusted = adjustTogether(claims)
  return new Map(
    claims.flatMap(({ row, side }, index) =>
      isClaim(row) && leaning(row) === side ? [[row, adjusted[index] ?? 1]] : [],
    ),
  )
}

/** Gives a function that takes back each difference across tasks that chance could explain, among so many. */
export function adjustHeadline(measured: Measured[]): <Row extends Comparison>(row: Row) => Row {
  const tested = measured.filter(({ row }) => row.task === null && row.verdict !== 'withheld' && !isKnown(row))
  const adjusted = adjustBothWays(tested)
  return (row) => {
    const pHeadline = adjusted.get(row)
    if (pHeadline === undefined) return row
    if (pHeadline < ALPHA) return { ...row, pHeadline }
    return withReason(
      { ...row, pHeadline, verdict: 'undecided' },
      `Alone it would count as a difference, but not as one of ${plural(tested.length, 'comparison')} (adjusted p ${formatP(pHeadline)}).`,
    )
  }
}
