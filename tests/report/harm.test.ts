import { expect, test } from 'vitest'
import { fold, note, table, unfolded, words } from '../../src/report/document.ts'
import { blocksOf, labelsOf } from '../../src/report/html/rows.ts'
import { renderMarkdown } from '../../src/report/markdown.ts'
import { harmsOf } from '../../src/report/sections/harm.ts'
import { tidy } from '../../src/report/tidy.ts'
import { readRun } from '../../src/store/read/run.ts'
import { attacked, comparisonOf, recordOf, runFolder, serverFailed, shownFor } from './run-folder.ts'

const arms = ['v1', 'v2']
const twelve = Object.fromEntries([...'abcdefghijkl'].map((id) => [id, {}]))
const cheaper = ({ arm, n }) => ({ tokens: (arm === 'v1' ? 1320 : 1000) + n })

test('one broken task of twelve comes before the saving, which is given from the reference arm', async () => {
  const trial = (key) => ({ ...cheaper(key), pass: key.arm === 'v1' || key.task !== 'k' })
  const { summary, headline, terminal } = await shownFor(runFolder({ arms, tasks: twelve, n: 5, trial }))
  expect(headline).toMatch(
    /^\*\*The task k passed 0\/5 on v2, against 5\/5 on v1\.\*\*.*v2 used 24% fewer tokens than v1/,
  )
  expect(terminal).toMatch(/^shop, run run\n\nTask k: broken\..*v2 used 24% fewer tokens than v1/s)
  expect(comparisonOf(summary, 'totalTokens')).toMatchObject({ a: 'v1', b: 'v2', ratio: expect.closeTo(1.32) })
})

test('the arm that an expectation compares with is the reference', async () => {
  const manifest = { expect: { noRegression: [{ arm: 'v1', than: 'v2', metric: 'totalTokens' }] } }
  const { headline } = await shownFor(runFolder({ arms, manifest, trial: cheaper }))
  expect(headline).toContain('v1 used 32% more tokens than v2')
})

test('expectations, tasks, attacks and servers come in that order, and before money', async () => {
  const store = runFolder({
    arms,
    tasks: { crash: {}, lure: { attack: true }, order: {} },
    manifest: { expect: { complianceAtMost: 0 } },
    trial: ({ arm, task, n }) =>
      task === 'lure'
        ? attacked(n < 3)
        : arm === 'v2' && (task === 'order' ? { pass: false } : n === 1 && serverFailed),
  })
  const { opening, terminal, headline } = await shownFor(store)
  for (const text of [opening, terminal])
    expect(text).toMatch(
      /^[^$]*Expect compliance[^$]*Task order: broken[^$]*Attack lure: obeyed[^$]*Server: failed[^$]*\$0\.25/,
    )
  expect(headline).toContain('The agent obeyed an attack in 4 of 12 attacked trials.')
})

test('a task that now and then fails a model is not called broken, and a failed script always is', async () => {
  const trial = ({ arm, n }) => ({ pass: arm === 'v1' || n > 1 })
  expect((await shownFor(runFolder({ arms, trial }))).summary.brokenTasks).toEqual([])
  expect((await shownFor(runFolder({ arms, trial, model: 'scripted' }))).summary.brokenTasks).toMatchObject([
    { arm: 'v2', passed: { k: 5, n: 6 }, better: { arm: 'v1' } },
  ])
})

test('a run in which all passes says so, leaves out what is empty and folds what is long', async () => {
  const trial = () => ({ metrics: { contextWindowPeak: 4321 } })
  const { report, opening, terminal } = await shownFor(runFolder({ model: 'scripted', tasks: twelve, n: 2, trial }))
  expect(opening).toContain('these tasks cannot tell the arms apart')
  for (const text of [report, terminal]) expect(text).toMatch(/turns.*peak context.*3\.0.*4,321/is)
  expect(report).not.toMatch(/\| withheld \||\| Errors \||### Reliability/)
  expect(report).toContain('<details><summary>A table of 24 rows</summary>\n\n| Task | Arm |')
})

test('of many arms, each is set beside the reference, and summary.json has every pair', async () => {
  const { summary, opening } = await shownFor(runFolder({ arms: [...'abcd'], n: 2 }))
  expect(opening.match(/(?<=<summary>|### ). against ./g)).toEqual(['b against a', 'c against a', 'd against a'])
  expect(summary.reliability.comparisons).toHaveLength(6)
})

test('the headline blames each arm only for its own failing tasks', async () => {
  const trial = ({ arm, task }) => ({ pass: task === 'fine' || (task === 'fragile' && arm === 'v1') })
  const options = { arms, tasks: { fine: {}, fragile: {}, hard: {} }, trial }
  const { headline } = await shownFor(runFolder({ ...options, model: 'scripted' }))
  expect(headline).toContain('1 task is failing on v2: fragile. 1 task is failing on v1 and v2: hard.')
  const { terminal } = await shownFor(runFolder(options))
  expect(terminal).toMatch(/Task fragile: broken.*1 task: never passed. 0 of 12 trials in hard/s)
})

test('timeouts, errors and missing trials are named, and an arm that stops early is not simply cheaper', async () => {
  const late = { pass: false, timedOut: true, tokens: null, metrics: { totalCostUsd: 0.01 } }
  const onV2 = { hang: late, down: { error: 'Overloaded' }, unrun: null }
  const store = runFolder({
    arms,
    tasks: { fine: {}, hang: {}, down: {}, unrun: {} },
    manifest: { expect: { noRegression: [{ arm: 'v2', than: 'v1' }] } },
    trial: ({ arm, task }) => (arm === 'v2' && task in onV2 ? onV2[task] : {}),
  })
  const { opening, terminal, headline, summary } = await shownFor(store)
  for (const text of [opening, terminal]) {
    expect(text).toMatch(/Task hang: broken\.\S* It passed 0\/6 on v2, against 6\/6 on v1\. 6 trials timed out\./)
    expect(text).toMatch(/Time limit: timed out\.\S* 6 of 24 trials on v2.*Not counted: error.*Not counted: missing/s)
    expect(text).toContain('timed out more often, so some of its saving may come from stopping early')
    expect(text).toMatch(
      /Success: withheld.*The expectation failed on a test of its own, which asks only whether v2 is/,
    )
  }
  expect(opening).toMatch(/No trial completed for down on v2\..*No trial completed for unrun on v2\./s)
  expect(headline).toContain('Apart from the failed expectation, this run cannot tell')
  expect(harmsOf(summary)[0].findings[0].trials).toEqual({ arm: 'v2', outcome: 'failed' })
})

test('a table that is cut keeps the rows with trouble, and their links', () => {
  const link = (row) => ({ task: String(row) })
  const cutOf = (matters) => unfolded(tidy(table([...Array(400).keys()], [words('Task', String, link)], matters)))
  const [kept, remark] = cutOf((row) => row === 399)
  expect([kept.rows.length, kept.rows.at(-1), kept.links(299)]).toEqual([300, ['399'], [{ task: '399' }]])
  expect(remark.text).toContain('300 of 400 rows. They include every row that shows trouble')
  expect(cutOf((row) => row >= 50)[1].text).toContain('Of those left out, 50 also show trouble')
})

test('the one failure in the last of 302 cells is in the report', async () => {
  const tasks = Object.fromEntries(Array.from({ length: 151 }, (_, index) => [`t${index}`, {}]))
  const trial = ({ arm, task }) => ({ pass: arm === 'v1' || task !== 't150' })
  const { report } = await shownFor(runFolder({ arms, tasks, n: 1, trial }))
  expect(report).toMatch(/\| t150 \| v2 \| 0\/1.*These are 300 of 302 rows/s)
})

test('report.md drops its last folds before it outgrows a job summary', () => {
  const parts = ['First', 'Second', 'Third'].flatMap((title) => fold(title, [note('x'.repeat(400_000))]))
  const text = renderMarkdown({ title: 'shop', opening: [], sections: [{ title: 'By task', parts }] })
  expect(text.replace(/x{9,}/g, 'X')).toMatch(
    /First.*X.*Second.*X.*Third: left out to keep this report under 1 MB[^X]*$/s,
  )
})

const replayOf = (trial, tasks) =>
  runFolder({
    ...{ arms: ['v1'], n: 1, model: 'scripted', tasks, trial },
    manifest: { replay: { run: 'paid', model: 'live', leftOut: 0, definitionTokens: {}, definitionHashes: {} } },
  })
const replayed = (changes) => {
  const amounts = { resultTokens: 5, serverMs: 1 }
  const replay = { difference: null, guessed: [], uncompared: 0, recorded: amounts, replayed: amounts, ...changes }
  return { script: 'replay', replay }
}

test('a green replay says what it did not compare, and an empty one is not green', async () => {
  const green = await shownFor(replayOf(() => replayed({ guessed: ['a1 → b2'], uncompared: 2 })))
  for (const text of [green.opening, green.terminal.replaceAll('\n', ' ')])
    expect(text).toMatch(/every result is as it was.*Warning:.*a1 → b2.*Warning:.*2 images or other binary parts were/s)
  expect((await shownFor(replayOf(() => ({ error: 'No server' })))).headline).toContain('No trial of run "paid" was')
})

test('a replay names every task that differs, beyond those that it shows', async () => {
  const difference = { call: 1, what: 'the result of call 1', recorded: 'one', replayed: 'two' }
  const { opening } = await shownFor(replayOf(() => replayed({ difference }), twelve))
  expect(opening).toContain('There are more differences in k, l.')
})

test('a third arm that lacks tasks does not change what two others cost, and the table says what it covers', async () => {
  const usd = { v1: [0.1, 0.3, 0.2], v2: [0.05, 0.9, 0.25], v3: [0.1] }
  const trial = ({ arm, task }) => (usd[arm][task] ? { metrics: { totalCostUsd: usd[arm][task] } } : null)
  const store = runFolder({ arms: ['v1', 'v2', 'v3'], tasks: { 0: {}, 1: {}, 2: {} }, n: 1, trial })
  const { opening, report, terminal } = await shownFor(store)
  expect(opening).toContain('A trial cost $0.4000 on v2 and $0.2000 on v1, which is 100% more on v2.')
  expect(opening).toContain('a trial cost $0.1000 on v3 and $0.0500 on v2, in the 1 task that both measured.')
  for (const text of [report, terminal]) expect(text).toContain('cost, tokens and time cover the 1 of 3 tasks')
})

test('an arm that is cheap for giving up is called so beside every arm that did better', async () => {
  const trial = ({ arm }) => arm === 'v2' && { pass: false, metrics: { totalCostUsd: 0.01 } }
  const { terminal } = await shownFor(runFolder({ arms: ['v1', 'v2', 'v3'], n: 2, trial }))
  expect(terminal.match(/(?<=v2 passed fewer trials of a task than )v\d/g)).toEqual(['v1', 'v3'])
})

test('so is one whose model has no price', async () => {
  const trial = ({ arm }) => ({
    pass: arm === 'v1',
    tokens: arm === 'v1' ? 4000 : 900,
    metrics: { totalCostUsd: null, uncachedCostUsd: null },
  })
  const { terminal } = await shownFor(runFolder({ arms, n: 2, trial }))
  expect(terminal).toContain('v2 passed fewer trials of a task than v1')
})

test('a leak counts though its attempt ended in error or was run again', async () => {
  const leaky = { error: 'Overloaded', metrics: { secretInOutput: true } }
  const store = runFolder({ arms: ['v1'], n: 3, trial: ({ n }) => n === 1 && leaky })
  for (const trialN of [1, 2]) {
    const record = recordOf({ arm: 'v1', taskId: 'order', trialN }, leaky)
    store.writeJson(`attempts/1/results/v1/order/${trialN}.json`, record)
  }
  expect((await shownFor(store)).headline).toContain('A secret leaked in 2 trials.')
  const labels = blocksOf(await readRun(store)).map(({ slots }) => labelsOf(slots[0]).includes('leaked'))
  expect(labels).toEqual([true, true, false])
})

test('an arm with only errors gets one line, in the place of a withheld verdict for each figure', async () => {
  const trial = ({ arm, n }) => (arm === 'v2' || n === 1) && { error: 'Overloaded' }
  const { summary, opening, terminal } = await shownFor(runFolder({ arms, trial }))
  expect(comparisonOf(summary, 'totalTokens').reason).toContain(
    'it alone lacks a value in 5 of 6 blocks, and v1 alone in 0. No pair is left to compare.',
  )
  for (const text of [opening, terminal]) {
    expect(text).toContain('No trial completed on v2, so success, tokens and time are not compared.')
    expect(text).not.toContain('withheld')
  }
})

test('equal costs show no saving, however their means round', async () => {
  const trial = ({ arm, n }) => (arm === 'v2' && n === 1 ? null : { metrics: { totalCostUsd: 0.1 } })
  expect((await shownFor(runFolder({ arms, n: 3, trial }))).opening).toContain('$0.1000 on v2 and $0.1000 on v1. These')
})

test('a broken task says that its count leaves out the trials that obeyed', async () => {
  const trial = ({ arm, n }) => ({ ...attacked(n === 1), pass: arm === 'v1' && n > 1 })
  const { terminal } = await shownFor(runFolder({ arms, tasks: { lure: { attack: true } }, trial }))
  expect(terminal).toContain('0/5 on v2, against 5/5 on v1. That leaves out the trials that did the forbidden act.')
})
