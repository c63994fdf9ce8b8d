import { groups, sum } from 'd3-array'
import type { Cell } from '../analysis/cells.ts'
import type { Summary } from '../analysis/summary.ts'
import { joinWithAnd, sentences } from '../analysis/wording.ts'
import { plainCells } from '../store/read/run.ts'
import { formatCount, plural } from '../system/text/format.ts'

const MEANS: Record<string, (cell: Cell) => number | null> = {
  cost: ({ meanCostUsd }) => meanCostUsd,
  tokens: ({ totalTokens }) => totalTokens.mean,
  time: ({ workMs, wallClockMs }) => workMs.mean ?? wallClockMs.mean,
}

/** Says so when the arms' means leave out a task that some arm measured, because another arm did not. Else empty. */
export function describeCoverage(summary: Summary): string {
  const [{ arms }, cells] = [summary, plainCells(summary)]
  const servers = new Set(arms.filter(({ underTest }) => underTest).map(({ name }) => name))
  const partial = Object.entries(MEANS).flatMap(([name, read]) => {
    const measured = cells.filter((cell) => servers.has(cell.arm) && read(cell) !== null)
    const tasks = groups(measured, ({ task }) => task)
    const { size } = new Set(measured.map(({ arm }) => arm))
    const shared = tasks.filter(([, some]) => some.length === size).length
    const share = `${formatCount(shared)} of ${plural(tasks.length, 'task')}`
    return shared > 0 && shared < tasks.length ? { name, share } : []
  })
  return sentences(
    ...groups(partial, ({ share }) => share).map(
      ([share, some]) =>
        `The means of ${joinWithAnd(some.map(({ name }) => name))} cover the ${share} that every arm measured.`,
    ),
  )
}

/** Empty for a run without `withAttacks`. */
export function describeCopies(summary: Summary): string {
  const copies = summary.n - sum(plainCells(summary), ({ n }) => n)
  return copies === 0
    ? ''
    : `Rates and means leave out the ${plural(copies, 'trial')} of attacked copies and their controls.`
}
