import { expect, test } from 'vitest'
import { compareRuns, renderComparison } from '../../src/report/compare.ts'
import { comparisonOf, runFolder } from './run-folder.ts'

const run = (options) => runFolder({ arms: ['server'], ...options })
const tokens = (base) => ({ trial: ({ n }) => ({ tokens: base + n * 10 }) })

test('runs with one seed pair up, and a rise in tokens is a regression', () => {
  const result = compareRuns(run(tokens(1000)), run({ ...tokens(1300), manifest: { versions: { agent: '2.0' } } }))
  const paired = { a: 'after', b: 'before', pairs: 6, verdict: 'different', ratio: expect.closeTo(1.29, 2) }
  expect(comparisonOf(result.arms[0], 'totalTokens')).toMatchObject(paired)
  expect(result.regressions).toMatchObject([{ arm: 'server', task: null, metric: 'totalTokens' }])
  expect(result.changes).toEqual([{ name: 'agent', before: '1.0', after: '2.0' }])
  expect(JSON.parse(JSON.stringify(result))).toEqual(result)
  expect(renderComparison(result)).toMatch(/\*\*1 regression\.\*\*[\s\S]*after used 29% more tokens than before/)
})

test('an improvement is none', () => {
  const result = compareRuns(run(tokens(1300)), run(tokens(1000)))
  expect(result.regressions).toEqual([])
  expect(renderComparison(result)).toContain('No regression is shown')
})

test('runs with different seeds are compared unpaired, on all their trials', () => {
  const after = run({ n: 5, seedName: 'other', trial: ({ n }) => ({ pass: false, tokens: 1000 + n }) })
  const result = compareRuns(run({ n: 7, ...tokens(1000) }), after)
  const fisher = { paired: false, trials: { a: 5, b: 7 }, p: expect.closeTo(1 / 792, 8) }
  expect(comparisonOf(result.arms[0], 'passRate')).toMatchObject(fisher)
  expect(comparisonOf(result.arms[0], 'totalTokens')).toMatchObject({ paired: false, means: { a: 1003, b: 1040 } })
  expect(result.regressions).toMatchObject([{ metric: 'passRate' }])
})

test('one task that got worse counts, though another hides it', () => {
  const tasks = { one: {}, two: {} }
  const failing = (id) => run({ n: 8, tasks, trial: ({ task }) => ({ pass: task !== id }) })
  expect(compareRuns(failing('one'), failing('two')).regressions).toMatchObject([{ task: 'two', metric: 'passRate' }])
})

test('a task that goes from 5/5 to 0/5 is a regression, and its row agrees', () => {
  const tasks = Object.fromEntries([...'abcdefghij'].map((id) => [id, {}]))
  const result = compareRuns(run({ n: 5, tasks }), run({ n: 5, tasks, trial: ({ task }) => ({ pass: task !== 'c' }) }))
  expect(result.regressions).toContainEqual(expect.objectContaining({ task: 'c', metric: 'passRate' }))
  expect(renderComparison(result)).toMatch(/\| c \| 0\/5 \| 5\/5 .*\| different \|/)
})

test('two runs were never interleaved, so time is no regression', () => {
  const result = compareRuns(run(), run({ trial: ({ n }) => ({ job: 'later', calls: [500 + n] }) }))
  expect(comparisonOf(result.arms[0], 'mcpLatencyMs')).toMatchObject({
    verdict: 'withheld',
    ratio: expect.closeTo(10.07),
  })
  expect(result.regressions).toEqual([])
})

test('a script that always passed and now fails is a regression at any N', () => {
  const scripted = (changes) => run({ model: 'scripted', n: 1, trial: () => changes })
  const detail = 'The script passed 1/1 before, and 0/1 now.'
  expect(compareRuns(scripted({}), scripted({ pass: false })).regressions).toMatchObject([{ task: 'order', detail }])
  expect(compareRuns(scripted({}), scripted({ pass: false, script: 'gullible' })).regressions).toEqual([])
})

test('a cell that no longer completes is a regression', () => {
  const broken = run({ n: 2, trial: () => ({ error: 'server not connected' }) })
  expect(compareRuns(run({ n: 2 }), broken).regressions).toMatchObject([{ task: 'order' }])
})

test('what could not be compared is named', () => {
  const before = run({ tasks: { order: {}, refund: {} } })
  before.write('results/server/order/1.json', '{')
  const markdown = renderComparison(compareRuns(before, run()))
  expect(markdown).toContain('refund on server')
  expect(markdown).toContain('results/server/order/1.json of the run before')
})

test('runs with nothing in common, or of different kinds, are refused', () => {
  expect(() => compareRuns(run(), run({ arms: ['other'] }))).toThrow('share no task')
  expect(() => compareRuns(run(), run({ model: 'scripted' }))).toThrow('Compare two runs of one kind')
})
