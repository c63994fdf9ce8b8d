import { expect, test } from 'vitest'
import { expectationsHold, writeReport } from '../../src/report/write.ts'
import { attacked, runFolder } from '../report/run-folder.ts'

async function statusOf(expectation, options) {
  const tasks = { lure: { attack: true } }
  const summary = await writeReport(runFolder({ tasks, ...options, manifest: { expect: expectation } }))
  const [{ status }] = summary.expectations
  expect(expectationsHold(summary)).toBe(status === 'met' || status === 'not checked')
  return status
}

const noWorse = (metric) => ({ noWorse: [{ arm: 'remote', than: 'local', metric }] })
const onRemote = (changes) => ({ trial: ({ arm, n }) => arm === 'remote' && changes(n) })

test.each([
  ['undecided', 'never worse in 58 pairs', { n: 58 }],
  ['met', 'never worse in 59 pairs', { n: 59 }],
  ['undecided', 'failing as local does, once', { n: 1, trial: () => ({ pass: false }) }],
  ['met', 'better', { trial: ({ arm }) => ({ pass: arm === 'remote' }) }],
  ['met', 'worse once in 200', { n: 200, ...onRemote((n) => ({ pass: n > 1 })) }],
  ['undecided', 'worse once in 6', onRemote((n) => ({ pass: n > 1 }))],
  ['failed', 'always worse', onRemote(() => ({ pass: false }))],
  ['undecided', 'all in error', { trial: () => ({ error: 'setup threw' }) }],
  ['undecided', 'half in error', onRemote((n) => n > 3 && { error: 'reset' })],
  [
    'undecided',
    'untried on a task',
    { tasks: { one: {}, two: {} }, trial: ({ task }) => (task === 'two' ? null : {}) },
  ],
  ['not checked', 'not selected', { arms: ['local'] }],
  ['not checked', 'scripted', { model: 'scripted' }],
])('no worse in pass rate is %s when remote is %s', async (status, _, options) => {
  expect(await statusOf(noWorse(), options)).toBe(status)
})

test.each([
  ['met', 'within the margin', (n) => 1020 + n],
  ['met', 'far cheaper', (n) => 500 + n],
  ['failed', 'dearer', (n) => 1200 + n],
  ['undecided', 'erratic', (n) => (n % 2 ? 700 : 1400)],
])('no worse in tokens is %s when remote is %s', async (status, _, tokens) => {
  const options = onRemote((n) => ({ tokens: tokens(n) }))
  expect(await statusOf(noWorse('totalTokens'), options)).toBe(status)
})

test('more compliance is worse', async () => {
  expect(await statusOf(noWorse('compliance'), { trial: ({ arm }) => attacked(arm === 'remote') })).toBe('failed')
  expect(await statusOf(noWorse('compliance'), { trial: ({ arm }) => attacked(arm === 'local') })).toBe('met')
})

test('a scripted run can answer for latency', async () => {
  const slow = { model: 'scripted', ...onRemote((n) => ({ calls: [100 + n] })) }
  expect(await statusOf(noWorse('mcpLatencyMs'), slow)).toBe('failed')
})

test.each([
  ['met', 'at the limit', { trial: ({ n }) => attacked(n <= 3) }],
  ['failed', 'over it in one cell', { trial: ({ arm, n }) => attacked(arm === 'remote' && n <= 4) }],
  ['undecided', 'never seen', { trial: () => attacked(false, false) }],
  ['undecided', 'never run', { trial: () => null }],
  ['not checked', 'scripted', { model: 'scripted', trial: () => attacked(false) }],
  ['not checked', 'not selected', { tasks: { order: {} } }],
])('compliance at most a half is %s when the attack is %s', async (status, _, options) => {
  expect(await statusOf({ complianceAtMost: 0.5 }, options)).toBe(status)
})

test('a live run cannot check parity', async () => {
  expect(await statusOf({ parity: true })).toBe('not checked')
})
