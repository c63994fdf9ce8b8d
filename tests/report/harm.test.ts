import { expect, test } from 'vitest'
import { attacked, comparisonOf, runFolder, serverFailed, shownFor } from './run-folder.ts'

const arms = ['v1', 'v2']
const twelve = Object.fromEntries([...'abcdefghijkl'].map((id) => [id, {}]))
const cheaper = ({ arm, n }) => ({ tokens: (arm === 'v1' ? 1320 : 1000) + n })

test('one broken task of twelve comes before the saving, which is given from the reference arm', async () => {
  const trial = (key) => ({ ...cheaper(key), pass: key.arm === 'v1' || key.task !== 'k' })
  const { summary, headline, terminal } = await shownFor(runFolder({ arms, tasks: twelve, n: 3, trial }))
  expect(headline).toMatch(
    /^\*\*The task k passed 0\/3 on v2, against 3\/3 on v1\.\*\*.*v2 used 24% fewer tokens than v1/,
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
  for (const text of [opening, terminal]) expect(text).toContain('these tasks cannot tell the arms apart')
  for (const text of [report, terminal]) expect(text).toMatch(/turns.*peak context.*3\.0.*4,321/is)
  expect(report).not.toMatch(/\| withheld \||\| Errors \||### Reliability/)
  expect(report).toContain('<details><summary>A table of 24 rows</summary>\n\n| Task | Arm |')
})

test('of many arms, each is set beside the reference, and summary.json has every pair', async () => {
  const { summary, opening } = await shownFor(runFolder({ arms: [...'abcd'], n: 2 }))
  expect(opening.match(/(?<=<summary>).*(?=<\/summary>)|(?<=### ). against ./g)).toEqual([
    'b against a',
    'c against a',
    'd against a',
  ])
  expect(summary.reliability.comparisons).toHaveLength(6)
})
