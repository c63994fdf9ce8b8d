import { groups, sum } from 'd3-array'
import type { Metric } from '../core/expectations.ts'
import type { RunCell, StoredRun } from '../store/read/run.ts'
import type { StoredTrial } from '../store/read/stored-trial.ts'
import { plural } from '../system/text/format.ts'
import type { Comparison } from './comparison.ts'
import { leaning } from './comparison.ts'
import type { ArmPair } from './matching.ts'

/** The trials of an arm whose request became too large for the model, after one tool's result. */
export interface Overflow {
  arm: string
  /** Both are null where no result had come yet. */
  server: string | null
  tool: string | null
  trials: number
  tasks: string[]
}

export function findOverflows({ cells }: StoredRun): Overflow[] {
  const placeOf = ({ arm, overflow }: StoredTrial) => ({
    arm,
    server: overflow?.server ?? null,
    tool: overflow?.tool ?? null,
  })
  return groups(cells.flatMap(overflowsIn), (trial) => JSON.stringify(placeOf(trial))).flatMap(([, same]) =>
    same[0] ? { ...placeOf(same[0]), trials: same.length, tasks: [...new Set(same.map(({ taskId }) => taskId))] } : [],
  )
}

function overflowsIn({ completed }: RunCell): StoredTrial[] {
  return completed.filter(({ overflow }) => overflow !== undefined)
}

export function afterResultOf(tool: string | null | undefined): string {
  return tool ? `after a result of ${tool}` : 'before any result'
}

/** A result that a script was not shown. A live model goes on to pay for its way around one, and a script does not. */
export function unshownIn({ completed }: RunCell): string | undefined {
  return completed.flatMap(({ script, incidents }) => (script ? incidents : [])).find(({ kind }) => kind === 'unshown')
    ?.detail
}

/** What was too large for a cell's amounts to be measured. Undefined when nothing was. */
export function oversizeIn(cell: RunCell, metric: Metric): string | undefined {
  const [first] = overflowsIn(cell)
  if (first) return `the context overflowed ${afterResultOf(first.overflow?.tool)}`
  const unshown = metric === 'totalTokens' && unshownIn(cell)
  return unshown ? `a result was too large for the agent to show the model (${unshown})` : undefined
}

/** The trials that overflowed would have been the dearest. Without them, their arm can be shown dearer, but no better. */
export function whyOverflowed({ a, b, matches }: ArmPair, row: Comparison): string | null {
  const on = (side: 'a' | 'b'): number => sum(matches, (match) => overflowsIn(match[side]).length)
  if (on('a') === on('b')) return null
  const side = on('a') > on('b') ? 'a' : 'b'
  if (row.verdict === 'different' && leaning(row) === (side === 'a' ? 'higher' : 'lower')) return null
  const [first] = matches.flatMap((match) => overflowsIn(match[side]))
  return `The context overflowed in ${plural(on(side), 'trial')} on ${{ a, b }[side]}, ${afterResultOf(first?.overflow?.tool)}, and the other trials would flatter it.`
}
