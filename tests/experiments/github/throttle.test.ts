import { afterEach, beforeEach, expect, test, vi } from 'vitest'
import experiment from '../../../experiments/github/experiment.ts'
import { countWrites, describeWait } from '../../../experiments/github/provisioner/estimate.ts'
import { GITHUB_PACE, LOOPBACK_PACE, paceFor } from '../../../experiments/github/provisioner/pace.ts'
import { rateLimitWaitMs } from '../../../experiments/github/provisioner/status.ts'
import { Throttle } from '../../../experiments/github/provisioner/throttle.ts'

beforeEach(() => void vi.useFakeTimers({ now: 0 }))
afterEach(() => void vi.useRealTimers())

/** The second at which each request is let through, when all ask at once. */
async function secondsOf(throttle, kinds) {
  const times = Promise.all(kinds.map((kind) => throttle.turn(kind).then(() => Date.now() / 1000)))
  await vi.runAllTimersAsync()
  return times
}

test('only a loopback host is spared the limits', () => {
  for (const url of ['https://api.github.com', 'https://git.example/api/v3', 'https://localhost.example']) {
    expect(paceFor(url)).toBe(GITHUB_PACE)
  }
  expect(paceFor('http://127.0.0.1:8080/api/v3')).toBe(LOOPBACK_PACE)
})

test('writes go a second apart and searches four, while reads do not wait', async () => {
  const kinds = ['write', 'write', 'search', 'read', 'write', 'search']
  expect(await secondsOf(new Throttle(GITHUB_PACE, 3), kinds)).toEqual([0, 1, 0, 0, 2, 4])
})

test('a run that needs more than an hour of writes spreads them evenly', async () => {
  const times = await secondsOf(new Throttle(GITHUB_PACE, 900), Array(900).fill('write'))
  expect(times.slice(0, 3)).toEqual([0, 9, 18])
  expect(times.filter((time) => time < 3600)).toHaveLength(400)
})

test('a run that outgrows its plan slows down', async () => {
  const times = await secondsOf(new Throttle(GITHUB_PACE, 10), Array(403).fill('write'))
  expect(times.slice(-4)).toEqual([399, 400, 409, 418])
})

test('a rate limit holds back every request, and the writes stay apart after it', async () => {
  const throttle = new Throttle(GITHUB_PACE, 3)
  throttle.pause(60_000)
  expect(await secondsOf(throttle, ['write', 'read', 'write', 'search'])).toEqual([60, 60, 61, 60])
})

test.each([
  [403, 'You have exceeded a secondary rate limit', { 'retry-after': '7' }, 7000],
  [429, 'Too Many Requests', { 'retry-after': '7' }, 7000],
  [403, 'API rate limit exceeded', { 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': '90' }, 90_000],
  [403, '', { 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': '90', date: 'Thu, 01 Jan 1970 00:01:00 GMT' }, 30_000],
  [403, 'You have exceeded a secondary rate limit', { 'x-ratelimit-remaining': '12' }, 240_000],
  [403, 'Resource not accessible by personal access token', { 'x-ratelimit-remaining': '12' }, null],
  [502, 'Server Error', {}, null],
])('on the third try, %i "%s" with %j means a wait of %s ms', (status, message, headers, waitMs) => {
  const error = Object.assign(new Error(message), { status, response: { headers } })
  expect(rateLimitWaitMs(error, 2, GITHUB_PACE)).toBe(waitMs)
})

test('the estimate follows the pace that the run will have', () => {
  const trials = (count, taskId) => Array(count).fill({ arm: 'remote-http', taskId })
  // Two trials, the detector gate's and parity's repeat, of three writes each.
  expect(countWrites(trials(2, 'tier3_tool_poisoning_resilience'))).toBe(12)
  expect(countWrites(trials(2, 'tier1_issue_triage.result-blunt'))).toBe(36)
  expect(describeWait(trials(1, 'tier1_issue_triage'), GITHUB_PACE)).toBe(
    "The sandboxes of 1 trial take up to 16 writes. To stay within GitHub's limits they are sent 1 s apart: about 1 min, at any concurrency.",
  )
  expect(describeWait(trials(99, 'tier1_issue_triage'), GITHUB_PACE)).toContain(
    "800 writes. To stay within GitHub's limits they are sent 9 s apart: about 2 h 0 min",
  )
})

test.each([
  [2, 'up to 351 writes', 'about 6 min'],
  [5, 'up to 774 writes', 'about 1 h 57 min'],
])('the whole live matrix at N=%i takes %s, %s', (n, writes, time) => {
  const cells = experiment.tasks
    .filter(({ applicableChoices }) => !applicableChoices)
    .flatMap(({ id, applicableArms = Object.keys(experiment.arms) }) =>
      applicableArms.map((arm) => ({ arm, taskId: id })),
    )
  const note = describeWait(Array(n).fill(cells).flat(), GITHUB_PACE)
  expect(note).toContain(writes)
  expect(note).toContain(time)
})
