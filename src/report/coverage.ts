import { groups } from 'd3-array'
import type { Cell } from '../analysis/cells.ts'
import type { Summary } from '../analysis/summary.ts'
import { joinWithAnd, sentences } from '../analysis/wording.ts'
import { formatCount, plural } from '../system/text/format.ts'

const MEANS: Record<string, (cell: Cell) => number | null> = {
  cost: ({ meanCostUsd }) => meanCostUsd,
  tokens: ({ totalTokens }) => totalTokens.mean,
  time: ({ wallClockMs }) => wallClockMs.mean,
}

/** Says so when the arms' means leave out a task that some arm measured, because another arm did not. Else empty. */
export function describeCoverage({ arms, cells }: Summary): string {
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
      ([share, some]) => `Each arm's mean for ${joinWithAnd(some.map(({ name }) => name))} covers only ${share}.`,
    ),
    partial.length > 0 && 'A task is left out for all arms when one arm has no figure for it.',
  )
}
