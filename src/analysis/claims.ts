import { groups } from 'd3-array'
import { formatP } from '../system/text/format.ts'
import { holdsBeyond } from './beyond-tasks.ts'
import { type Comparison, isAmount, leaning, type Measured, type Side, withReason } from './comparison.ts'
import { withDisagreement } from './disagreement.ts'
import { tablesOf } from './rates.ts'
import { ALPHA } from './stats/distributions.ts'
import type { Claim } from './stats/family.ts'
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
  // With one pair of each task, the two are the same test.
  return [fisherHigher(tables), ...(row.only && row.pairs > row.tasks ? [mcnemarHigher(row.only[x], row.only[y])] : [])]
}

/** Where regressions are looked for, they and the first screen's other claims share 6% of false alarms. */
export const REGRESSION_LEVEL = 0.04
const LEVEL_BESIDE_REGRESSIONS = 0.02

/** A few outcomes can never give a small p, and amounts can. So amounts get the smaller shares of the error rate. */
export const WEIGHTS = { rate: 1, amount: 0.5, amountsByTask: 0.1 }

/** Whether the first screen may say that the sides differ, in one task or across them. */
export function isShown(row: Comparison): boolean {
  return isKnown(row) ? row.verdict === 'different' : (row.pHeadline ?? 1) < ALPHA
}

/**
 * Tests, as one family, every difference that the first screen could claim: either way, on each metric of each two sides,
 * across tasks and in each. Gives a function that turns a row into the one to show.
 */
export function adjustHeadline(
  byPair: Measured[][],
  { margin, seeksRegressions }: { margin: number; seeksRegressions: boolean },
): <Row extends Comparison>(row: Row) => Row {
  const measured = byPair.flat()
  const sets = byPair.flatMap((ofPair) => groups(ofPair, ({ row }) => row.metric).map(([, set]) => set))
  const claims = sets.flatMap(claimsOf)
  const scale = seeksRegressions ? ALPHA / LEVEL_BESIDE_REGRESSIONS : 1
  const adjusted = adjustTogether(claims)
  const pOf = new Map<Comparison, number>()
  for (const [index, { row, side }] of claims.entries()) {
    const isClaim = row.verdict === 'different' || (row.task !== null && !isAmount(row))
    if (isClaim && leaning(row) === side) pOf.set(row, Math.min(1, scale * (adjusted[index] ?? 1)))
  }
  const across = measured.filter(({ row }) => row.task === null && row.verdict !== 'withheld')
  const shown = new Map<Comparison, Comparison>()
  for (const set of sets) {
    const total = set.find(({ row }) => row.task === null)
    const tasks = set.filter((one) => one !== total).map(({ row }) => row)
    for (const row of tasks) shown.set(row, { ...row, pHeadline: pOf.get(row) ?? null })
    if (!total) continue
    const row = withAdjustedP(total.row, pOf.get(total.row))
    const holdsBeyondTasks = holdsBeyond({ row, sample: total.sample }, margin, across.length)
    const byTask = tasks.map((task) => shown.get(task) ?? task)
    shown.set(total.row, withDisagreement({ ...row, holdsBeyondTasks }, byTask.filter(isShown), margin))
  }
  return <Row extends Comparison>(row: Row) => (shown.get(row) ?? row) as Row
}

/** Of one metric on two sides. */
function claimsOf(set: Measured[]): (Claim & { row: Comparison; side: Side })[] {
  const tasks = set.filter(({ row }) => row.task !== null).length
  return set.flatMap((one) => {
    const { row } = one
    if (row.verdict === 'withheld' || row.tasks === 0 || isKnown(row)) return []
    // A lone task's amount is claimed across tasks.
    if (row.task !== null && tasks === 1 && isAmount(row)) return []
    const ofAmount = row.task === null ? WEIGHTS.amount : WEIGHTS.amountsByTask / tasks
    return (['higher', 'lower'] as const).map((side) => {
      const tests = testsOf(one, side)
      const weight = isAmount(row) ? ofAmount : WEIGHTS.rate
      // A task has few trials, where the first test is the stronger.
      return { row, side, tests: row.task === null ? tests : tests.slice(0, 1), weight }
    })
  })
}

/** Takes back a difference across tasks that chance could explain, among so many. */
function withAdjustedP(row: Comparison, pHeadline: number | undefined): Comparison {
  if (pHeadline === undefined) return row
  if (pHeadline < ALPHA) return { ...row, pHeadline }
  return withReason(
    { ...row, pHeadline, verdict: 'undecided' },
    `Among all that this run compares, chance could explain it (adjusted p ${formatP(pHeadline)}).`,
  )
}
