import { expect, test } from 'vitest'
import { compareRuns } from '../../src/report/compare.ts'
import { attacked, comparisonOf, recordOf, runFolder, save, serverFailed, shownFor } from '../report/run-folder.ts'

const crashes = ({ arm, n }) => arm === 'remote' && n % 2 === 0 && serverFailed
const gate = [{ arm: 'remote', than: 'local' }]
const manifest = { expect: { noWorse: gate, noRegression: gate } }
const statuses = ({ expectations }) => expectations.map(({ status }) => status)

function addAttempt(store, trialN, changes) {
  save(store.within('attempts/1'), recordOf({ arm: 'remote', taskId: 'order', trialN }, changes))
}

test('a trial whose server failed is a failure, and its pair is left out of the amounts and counted', async () => {
  const cheap = { ...serverFailed, metrics: { totalCostUsd: 0.05 } }
  const { summary, opening, terminal } = await shownFor(runFolder({ trial: (trial) => crashes(trial) && cheap }))
  const counted = {
    n: 6,
    errors: 0,
    causes: { agent: 0, server: 3, provider: 0, harness: 0 },
    passRate: { k: 3, n: 6 },
  }
  expect(summary.cells[1]).toMatchObject({ ...counted, totalTokens: { n: 3, mean: 1000 }, meanCostUsd: 0.25 })
  expect(summary.arms[1]).toMatchObject({ ...counted, means: { costUsd: 0.25 }, spentUsd: expect.closeTo(0.9) })
  expect(comparisonOf(summary, 'totalTokens')).toMatchObject({
    verdict: 'withheld',
    pairs: 3,
    lost: { b: 3, server: 3 },
  })
  expect(comparisonOf(summary, 'passRate')).toMatchObject({ pairs: 6, lost: { server: 0 } })
  expect(summary.reliability.arms[1].firstAttemptFailures).toMatchObject({ k: 3, n: 6 })
  expect(opening).toContain('a server failed in 3 of those')
  expect(terminal).toContain('Trouble on remote: 3 server failures.')
})

test('the calls of a trial whose server failed enter no crossover', async () => {
  const trial = ({ arm, n }) => n === 1 && { ...serverFailed, calls: [50, arm === 'local' ? 9000 : 50] }
  const { summary, terminal } = await shownFor(runFolder({ trial }))
  expect(summary.crossovers[0].perCallMs.mean).toBe(0)
  expect(terminal).toContain('A server failed in 1 pair, left out here.')
})

test('the terminal shows timeouts, causes and retries where there is no verdict', async () => {
  const trials = [
    { pass: false, timedOut: true, tokens: null },
    { error: '529', cause: 'provider' },
  ]
  const store = runFolder({ arms: ['remote'], trial: ({ n }) => trials[n - 1] })
  addAttempt(store, 3, { error: '429', cause: 'provider' })
  addAttempt(store, 4, { error: 'setup threw' })
  expect((await shownFor(store)).terminal).toContain(
    'Trouble on remote: 1 cut short by the agent [1 of these timed out], 1 error [provider 1], 2 retries [provider 1, harness 1].',
  )
  expect((await shownFor(runFolder())).terminal).not.toContain('Trouble')
})

test('an act that obeyed counts once, in an error and in an attempt that was run again too', async () => {
  const obeyedThenFailed = { ...attacked(true), error: '529', cause: 'provider' }
  const remote = [attacked(false), attacked(true), obeyedThenFailed, { error: '529' }]
  const store = runFolder({
    tasks: { order: { attack: true } },
    trial: ({ arm, n }) => (arm === 'remote' && remote[n - 1]) || attacked(false),
    manifest: { expect: { complianceAtMost: 0.5 } },
  })
  for (const trialN of [1, 2, 3]) addAttempt(store, trialN, obeyedThenFailed)
  const { summary } = await shownFor(store)
  expect(summary.cells[1].compliance).toMatchObject({ k: 3, n: 5 })
  expect(summary.attacks).toMatchObject([{ status: 'obeyed', arms: [{ all: { k: 0 } }, { all: { k: 3, n: 5 } }] }])
  expect(comparisonOf(summary, 'compliance').counts.b).toEqual({ k: 3, n: 5 })
  expect(statuses(summary)).toEqual(['failed'])
})

test.each([
  ['scripted', 2],
  ['scripted', 5],
  ['live', 20],
])('a server that crashes on half its calls fails every check in a %s run of %i', async (model, n) => {
  const { summary } = await shownFor(runFolder({ model, n, manifest, trial: crashes }))
  expect(statuses(summary)).toEqual(['failed', 'failed'])
  const run = (trial) => runFolder({ arms: ['remote'], model, n, trial })
  expect(compareRuns(run(), run(crashes)).regressions).toContainEqual(expect.objectContaining({ metric: 'passRate' }))
})

test('in a scripted run, two servers that both fail now and then are told apart by the test alone', async () => {
  const tasks = { one: {}, two: {} }
  const flaky = (failures) => (trial) =>
    trial.task === (trial.arm === 'local' ? 'one' : 'two') &&
    trial.n <= (trial.arm === 'local' ? 1 : failures) &&
    serverFailed
  const judged = async (failures) =>
    statuses((await shownFor(runFolder({ model: 'scripted', tasks, manifest, trial: flaky(failures) }))).summary)
  expect(await judged(1)).toEqual(['not checked', 'met'])
  expect(await judged(6)).toEqual(['failed', 'failed'])
})

test("the provider's bad day is no regression of the server", () => {
  const after = (cause) => {
    const store = runFolder({ arms: ['remote'] })
    for (const trialN of [1, 2, 3, 4, 5, 6]) addAttempt(store, trialN, { error: 'failed', cause })
    return compareRuns(runFolder({ arms: ['remote'] }), store).regressions
  }
  expect(after('provider')).toEqual([])
  expect(after('harness')).toMatchObject([{ metric: 'firstAttemptFailure' }])
})
