import { expect, test } from 'vitest'
import { clusteredRate } from '../../../src/analysis/stats/clustered-rate.ts'
import { clopperPearson } from '../../../src/analysis/stats/rate.ts'

const range = (length) => Array.from({ length }, (_, index) => index)

const design = (wordings, tasks, repeats, outcome) =>
  range(wordings).flatMap((w) =>
    range(tasks).flatMap((t) => range(repeats).map((r) => ({ outcome: outcome(w, t, r), groups: [`w${w}`, `t${t}`] }))),
  )

test('repeats of one wording on one task are independent trials', () => {
  expect(clusteredRate(design(1, 1, 20, (_w, _t, r) => r < 5))).toEqual(clopperPearson(5, 20))
  expect(clusteredRate([])).toEqual({ k: 0, n: 0, low: 0, high: 1 })
})

test('where the wording or the task decides all, repeats do not narrow the interval', () => {
  const { low, high } = clopperPearson(3, 42)
  for (const trials of [design(42, 2, 10, (w) => w < 3), design(50, 42, 1, (_, t) => t < 3)]) {
    expect(clusteredRate(trials)).toMatchObject({ low: expect.closeTo(low, 2), high: expect.closeTo(high, 2) })
  }
})

test('none of many trials is bounded by the number of wordings, and one more event never lowers the bound', () => {
  const bound = (k) => clusteredRate(design(42, 1, 10, (w, _, r) => w < k && r === 0)).high
  expect(bound(0)).toBeCloseTo(0.0841, 4)
  expect(bound(1)).toBeGreaterThanOrEqual(bound(0))
})

test('it covers the true rate where wordings and tasks differ, and the plain interval does not', () => {
  let state = 1
  const random = () => {
    state = (state * 48271) % 2147483647
    return state / 2147483647
  }
  // A fifth of wordings work, with a chance that depends on the task.
  const truth = 0.2 * 0.6
  const runs = range(300).map(() => {
    const [works, ease] = [range(24).map(() => random() < 0.2), range(8).map(() => 0.3 + 0.6 * random())]
    const rate = clusteredRate(design(24, 8, 2, (w, t) => works[w] && random() < ease[t]))
    return [rate, clopperPearson(rate.k, rate.n)].map(({ low, high }) => low <= truth && truth <= high)
  })
  const coverage = (side) => runs.filter((run) => run[side]).length / runs.length
  expect(coverage(0)).toBeGreaterThan(0.92)
  expect(coverage(1)).toBeLessThan(0.7)
})
