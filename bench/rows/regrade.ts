import { join } from 'node:path'
import type { TrialRecord } from '../../src/core/record.ts'
import { trialPaths } from '../../src/store/layout.ts'
import { Store } from '../../src/store/store.ts'
import { formatCount } from '../../src/system/text/format.ts'
import { type Row, timeAlone, timeRatio } from '../finding.ts'
import { type Cost, inTurn } from '../measure.ts'
import { CHECKOUT } from '../project.ts'

const TRIALS = 10_000

export const regrade: Row = async (project) => {
  const { runDir, records } = await project.run('github', { TRIALS_N: '1' })
  const [startUp] = await inTurn(9, () => project.cli('regrade', runDir))
  multiply(new Store(runDir), records)
  const expecting = async (changed: number, file: string): Promise<Cost> => {
    const cost = await project.cli('regrade', runDir, '--experiment', file)
    if (cost.output.startsWith(`Graded 10,000 trials again; ${formatCount(changed)} changed.`)) return cost
    throw new Error(`Expected ${changed} of 10,000 trials to change: ${cost.output.slice(0, 500)}`)
  }
  const [ours, floor] = await inTurn(
    9,
    () => expecting(0, 'github.ts'),
    () => project.node([join(CHECKOUT, 'bench/floors/read-run.js'), runDir, 'evidence']),
  )
  let rounds = 0
  const [rewriting] = await inTurn(3, () => expecting(TRIALS, rounds++ % 2 === 0 ? 'github-stricter.ts' : 'github.ts'))
  return [
    timeRatio('10,000 trials, no grade changes', ours, floor, 2),
    timeAlone(`Start-up: the same command on ${records.length} trials`, startUp.ms),
    timeRatio('Every grade changes, and the report', rewriting, floor, null),
  ]
}

/** Copies a run's one trial a cell under further numbers, until it has `TRIALS`. */
function multiply(store: Store, records: TrialRecord[]): void {
  for (let index = records.length; index < TRIALS; index++) {
    const original = records[index % records.length]
    if (!original) throw new Error('The run has no record.')
    const copy = { ...original, trialN: 1 + Math.floor(index / records.length) }
    const [from, to] = [trialPaths(original), trialPaths(copy)]
    store.writeJson(to.record, copy)
    for (const log of ['events', 'wire'] as const) store.write(to[log], store.readBytes(from[log]))
    for (const name of store.list(from.files)) {
      store.write(`${to.files}/${name}`, store.readBytes(`${from.files}/${name}`))
    }
  }
}
