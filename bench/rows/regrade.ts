import { join } from 'node:path'
import { Store } from '../../src/store/store.ts'
import { type Row, timeRatio } from '../finding.ts'
import { writeInventedRun } from '../invented-run.ts'
import { type Cost, inTurn } from '../measure.ts'
import { CHECKOUT } from '../project.ts'

export const regrade: Row = async (project) => {
  writeInventedRun(new Store(project.path('run')), 10_000)
  const expecting = async (changed: string): Promise<Cost> => {
    const cost = await project.cli('regrade', 'run')
    if (cost.output.startsWith(`Graded 10,000 trials again; ${changed} changed.`)) return cost
    throw new Error(`Expected ${changed} of 10,000 trials to change: ${cost.output.slice(0, 500)}`)
  }
  // The invented grades do not follow from the transcripts, so the first regrade rewrites them all, and the report.
  const rewriting = await expecting('10000')
  const [ours, floor] = await inTurn(
    3,
    () => expecting('0'),
    () => project.node([join(CHECKOUT, 'bench/floors/read-run.js'), 'run', 'evidence']),
  )
  return [
    timeRatio('10,000 trials, no grade changes', ours, floor, 2),
    timeRatio('Every grade changes, and the report', rewriting, floor, null),
  ]
}
