import { expect, test } from 'vitest'
import { findDivergences } from '../../src/report/divergence.ts'
import { readAttempt } from '../../src/report/html/trial.ts'
import { readRun } from '../../src/store/read/run.ts'
import { runFolder, transcriptOf } from './run-folder.ts'

test('an error that stored no prompt differs from its partner where it ended', () => {
  const store = runFolder({ n: 1, trial: ({ arm }) => arm === 'remote' && { error: 'Overloaded', evidence: null } })
  for (const arm of ['local', 'remote']) store.write(`transcripts/${arm}/order/1.events.jsonl`, transcriptOf())
  const run = readRun(store)
  const [local, remote] = run.cells.map(({ trials }) => readAttempt(run.store, trials[0]))
  const places = (x, y) => findDivergences(run, x, y).map(({ what }) => what)
  expect([places(local, remote), places(remote, local)]).toEqual([['how it ended'], ['how it ended']])
})
