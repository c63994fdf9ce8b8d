import { max, mean } from 'd3-array'
import { afterEach, beforeEach, expect, test, vi } from 'vitest'
import { createRandom } from '../../../src/core/seed.ts'
import { Pacer } from '../../../src/engine/run/pacer.ts'

beforeEach(() => void vi.useFakeTimers({ loopLimit: 1e6 }))
afterEach(() => void vi.useRealTimers())

const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms))

/** Serves `slots` requests at once, in their order. Past `limit` it turns them away. */
function modelWith({ slots = Infinity, limit = Infinity, replyMs = (_) => 2000 }) {
  const line = []
  let [open, served] = [0, 0]
  return async () => {
    if (open >= limit) return null
    if (++open > slots) await new Promise((resolve) => line.push(resolve))
    const ms = replyMs(served++)
    await sleep(ms)
    open--
    line.shift()?.()
    return ms
  }
}

/** Runs trials of three replies from 16 lanes, as Vitest does, on a simulated clock. */
async function simulate(model, { room = {}, count = 100, endpoint = 'http://127.0.0.1', limitMs = 0 } = {}) {
  const yes = () => true
  const pacer = new Pacer({
    hasCores: yes,
    hasMemory: yes,
    canPay: yes,
    isWary: () => false,
    isOver: () => false,
    ...room,
  })
  const ask = modelWith(model)
  const trials = []
  let [left, running] = [count, 0]
  const lane = async () => {
    while (left-- > 0) {
      const seat = await pacer.admit()
      const trial = { atOnce: ++running, refusals: 0, ownMs: 0 }
      await sleep(300)
      const startedAt = performance.now()
      seat.hear({ type: 'start' })
      for (let turn = 1; turn <= 3; turn++) {
        let ms = await ask()
        for (; ms === null; ms = await ask()) {
          trial.refusals++
          seat.hear({ type: 'retry', reason: 'HTTP 429', waitMs: 1000 })
          await sleep(1000)
        }
        trial.ownMs += ms
        seat.hear({ type: 'reply' })
        seat.hear({ type: 'usage', provider: 'openai', endpoint })
        seat.hear({ type: turn < 3 ? 'result' : 'end' })
      }
      const tookMs = performance.now() - startedAt
      trial.inTime = tookMs <= limitMs || seat.excuses(tookMs - limitMs)
      trials.push({ ...trial, tookMs, countedMs: tookMs - seat.queuedMs(), wasQueued: seat.wasQueued() })
      running--
      seat.leave(false)
    }
  }
  const lanes = Promise.all(Array.from({ length: 16 }, lane))
  await vi.runAllTimersAsync()
  await lanes
  return { trials, most: max(trials, ({ atOnce }) => atOnce), usual: mean(trials, ({ atOnce }) => atOnce) }
}

function varied(seed) {
  const random = createRandom(seed)
  return () => 500 * 2 ** (random.int(0, 400) / 100)
}

test('a model that serves all gets 16, and the time limit counts all of their waits', async () => {
  const { trials, most } = await simulate({})
  expect(most).toBe(16)
  expect(trials.filter(({ wasQueued }) => wasQueued)).toEqual([])
  expect(trials.at(-1).countedMs).toBe(6000)
})

test.each(['a', 'b', 'c', 'd'])('replies of 0.5 to 8 s are not taken for a queue, with seed %s', async (seed) => {
  expect((await simulate({ replyMs: varied(seed) }, { count: 200 })).usual).toBeGreaterThan(6)
  expect((await simulate({ replyMs: varied(seed) }, { count: 200, endpoint: '' })).usual).toBeGreaterThan(14)
})

test.each([
  ['even replies', () => 2000],
  ['a first reply that waits for the model to load', (index) => (index === 0 ? 60_000 : 2000)],
  ['uneven replies', varied('a')],
  ['other uneven replies', varied('b')],
])('one slot and %s: trials soon take turns, and no limit counts the queue', async (_, replyMs) => {
  const { trials, most, usual } = await simulate({ slots: 1, replyMs })
  expect(most).toBeLessThanOrEqual(8)
  expect(usual).toBeLessThan(2.5)
  expect(max(trials, ({ countedMs, ownMs }) => countedMs - ownMs)).toBeLessThan(1)
})

test('the trials that stood in a queue say so', async () => {
  const { trials } = await simulate({ slots: 1 })
  const waited = trials.filter(({ tookMs }) => tookMs > 8000)
  expect(waited.length).toBeLessThan(10)
  expect(new Set(waited.map(({ wasQueued }) => wasQueued))).toEqual(new Set([true]))
  expect(trials.at(-1).wasQueued).toBe(false)
})

test('four slots get about four', async () => {
  expect((await simulate({ slots: 4 })).usual).toSatisfy((usual) => usual > 3 && usual < 6)
})

test('a rate limit halves the trials under way, and they grow again', async () => {
  const { trials, usual } = await simulate({ limit: 6 }, { endpoint: '' })
  expect(usual).toSatisfy((usual) => usual > 3.5 && usual < 7)
  expect(trials.filter(({ refusals }) => refusals > 0).length).toBeLessThan(25)
})

test.each([
  ['the budget', { canPay: (trials) => trials <= 3 }, 3],
  ['memory', { hasMemory: () => false }, 1],
  ['the cores', { hasCores: () => false }, 4],
  ['doubt about shared state', { isWary: () => true }, 4],
])('%s can hold it back, and every trial still runs', async (_, room, limit) => {
  const { trials, most } = await simulate({}, { room })
  expect(most).toBeLessThanOrEqual(limit)
  expect(trials).toHaveLength(100)
})

test('a queue that was only suspected excuses no trial, whatever its place', async () => {
  const { trials } = await simulate({}, { count: 12, limitMs: 5000 })
  expect(trials.map(({ inTime }) => inTime)).toEqual(Array(12).fill(false))
})

test.each([
  ['even replies', () => 2000, 7000],
  ['uneven replies', varied('a'), 24_000],
  ['a model that has to load', (index) => (index === 0 ? 60_000 : 2000), 65_000],
])('one slot and %s make no trial late', async (_, replyMs, limitMs) => {
  const { trials } = await simulate({ slots: 1, replyMs }, { limitMs })
  expect(trials.filter(({ inTime }) => inTime === false)).toEqual([])
  expect(trials.filter(({ inTime }) => inTime === null).length).toBeLessThan(5)
})

test('a trial that is to run alone waits for the others, and they for it', async () => {
  const yes = () => true
  const pacer = new Pacer({ hasCores: yes, hasMemory: yes, canPay: yes, isWary: () => false, isOver: () => false })
  const seats = []
  for (const isAlone of [false, true, false]) void pacer.admit(isAlone).then((seat) => seats.push(seat))
  for (const count of [1, 2, 3]) {
    await vi.advanceTimersByTimeAsync(1000)
    expect(seats).toHaveLength(count)
    seats.at(-1).leave(false)
  }
})
