import { cross, range, sum } from 'd3-array'
import { expect, test } from 'vitest'
import { logChoose } from '../../../src/analysis/stats/distributions.ts'
import { lossBound, tangoBound } from '../../../src/analysis/stats/loss-bound.ts'

const binomial = (k, n, p) => Math.exp(logChoose(n, k)) * p ** k * (1 - p) ** (n - k)

test("Tango's 95% interval for 6 against 16 of 161 pairs is −0.1240 to −0.0054", () => {
  expect(tangoBound(6, 16, 161, 0.025, 0)).toBeCloseTo(-0.0054, 4)
  expect(-tangoBound(16, 6, 161, 0.025, 0)).toBeCloseTo(-0.124, 4)
})

test('with no pair that differs, the bound is the exact one', () => {
  expect(lossBound(0, 0, 10)).toBeCloseTo(1 - 0.05 ** 0.1, 9)
})

test.each([3, 5, 6, 9, 15, 25, 52, 90])(
  'over every outcome of %i pairs, a true loss is ruled out at most 1 time in 20',
  (n) => {
    const outcomes = range(n + 1).flatMap((b) => range(n - b + 1).map((c) => ({ b, c, bound: lossBound(b, c, n) })))
    for (const [loss, rate] of cross([0.05, 0.1, 0.2], [1, 0.97, 0.9, 0.8, 0.7, 0.6, 0.5, 0.3])) {
      const [loses, wins] = [rate * (1 - rate + loss), (rate - loss) * (1 - rate)]
      const wrong = outcomes.filter(({ bound }) => bound <= loss)
      expect(sum(wrong, ({ b, c }) => binomial(b, n, loses) * binomial(c, n - b, wins / (1 - loses)))).toBeLessThan(
        0.05,
      )
    }
  },
)
