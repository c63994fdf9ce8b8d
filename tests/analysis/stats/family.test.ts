import { expect, test } from 'vitest'
import { adjustTogether } from '../../../src/analysis/stats/family.ts'
import { fisherHigher, mcnemarHigher, tHigher } from '../../../src/analysis/stats/one-sided.ts'
import { totalRatio } from '../../../src/analysis/stats/total-ratio.ts'
import reference from './reference.json' with { type: 'json' }

const claim = (test, weight = 1) => ({ tests: [test], weight })
const ofFive = (a, b) => fisherHigher([{ a: { k: a, n: 5 }, b: { k: b, n: 5 } }])
const close = (values) => values.map((value) => expect.closeTo(value, 8))

test('one-sided exact tests give the upper tail', () => {
  const found = [
    ofFive(5, 0),
    ofFive(4, 1),
    ofFive(0, 5),
    mcnemarHigher(5, 0),
    mcnemarHigher(5, 1),
    mcnemarHigher(0, 0),
  ]
  expect(found.map(({ p }) => p)).toEqual(close([1 / 252, 26 / 252, 1, 1 / 32, 7 / 64, 1]))
})

test('three differences that are all alike are no certainty', () => {
  expect(tHigher(1e-9, 3).p).toBe(1 / 64)
})

test("tests that can reach any p are adjusted as by Holm's method", () => {
  expect(adjustTogether(reference.holm.p.map((p) => claim(tHigher(p, 100))))).toEqual(close(reference.holm.adjusted))
})

test('a claim of half the weight needs half the p', () => {
  expect(adjustTogether([claim(tHigher(0.01, 100), 0.5), claim(tHigher(0.9, 100))])[0]).toBeCloseTo(0.03, 9)
})

test('a task is charged only for the p values that it can reach', () => {
  const adjusted = (others) => adjustTogether([ofFive(5, 0), ...Array(9).fill(others)].map((one) => claim(one)))[0]
  expect([adjusted(ofFive(5, 5)), adjusted(ofFive(4, 5)), adjusted(ofFive(2, 3))]).toEqual(
    close([1 / 252, 1 / 252, 10 / 252]),
  )
})

test('the ratio of totals has the interval of the delta method', () => {
  // a / 20 − b / 10 is −0.5, 0 and 0.5, so se = 0.5 / √3, and t(0.95, 2) = 2.919986.
  const reach = Math.exp((2.919986 * 0.5) / Math.sqrt(3))
  const { ratio, ci90 } = totalRatio([{ a: [10, 20, 30], b: [10, 10, 10], paired: true }])
  expect({ ratio, ...ci90 }).toEqual({
    ratio: 2,
    low: expect.closeTo(2 / reach, 4),
    high: expect.closeTo(2 * reach, 4),
  })
})
