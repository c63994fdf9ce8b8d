import { expect, test } from 'vitest'
import { expectationsOutOfReach } from '../../src/analysis/expectations/out-of-reach.ts'
import { manifestSchema } from '../../src/store/manifest.ts'
import { attacked, runFolder, shownFor } from '../report/run-folder.ts'

const tasks = { one: { attack: true }, two: { attack: true }, plain: {} }
const folder = (expectations, n, model) =>
  runFolder({ tasks, n, model, manifest: { expect: expectations }, trial: () => attacked(false) })
const linesFor = (store) => expectationsOutOfReach(store.readJson('run.json', manifestSchema))
const noWorse = (fields) => ({ noWorse: [{ arm: 'remote', than: 'local', ...fields }] })

test.each([
  [noWorse(), 20],
  [noWorse({ within: 0.2 }), 5],
  [noWorse({ metric: 'compliance', within: 0.2 }), 7],
  [{ complianceBelow: 0.1 }, 15],
])('%j is out of reach below N=%i, and a flawless run of that size meets it', async (expectations, least) => {
  const [small, enough] = [folder(expectations, least - 1), folder(expectations, least)]
  expect(linesFor(small)[0]).toMatch(new RegExp(`cannot be met at this N.*TRIALS_N=${least} `))
  expect(linesFor(enough)).toEqual([])
  expect((await shownFor(small)).summary.expectations).toMatchObject([{ status: 'undecided' }])
  expect((await shownFor(enough)).summary.expectations).toMatchObject([{ status: 'met' }])
})

test('an amount needs two trials, and no N rules out every loss', () => {
  expect(linesFor(folder(noWorse({ metric: 'totalTokens' }), 1))).toEqual([expect.stringContaining('TRIALS_N=2')])
  expect(linesFor(folder(noWorse({ metric: 'totalTokens' }), 2))).toEqual([])
  expect(linesFor(folder(noWorse({ within: 0 }), 2))).toEqual([expect.stringContaining('No N could')])
})

test('a scripted run, and an arm that was not selected, get no line', () => {
  expect(linesFor(folder(noWorse(), 1, 'scripted'))).toEqual([])
  expect(linesFor(runFolder({ arms: ['local'], manifest: { expect: noWorse() } }))).toEqual([])
})
