import { range } from 'd3-array'
import { expect, test } from 'vitest'
import { logChoose } from '../../../src/analysis/stats/distributions.ts'
import { fisherExact, mcnemarExact } from '../../../src/analysis/stats/exact-tests.ts'
import { pairedDifference, unpairedDifference } from '../../../src/analysis/stats/rate-difference.ts'

const binomial = (k, n, p) => Math.exp(logChoose(n, k)) * p ** k * (1 - p) ** (n - k)
const covers = ({ low, high }, truth) => low <= truth && truth <= high
const outcomesOf = (n) =>
  range(n + 1).flatMap((a) => range(n - a + 1).map((b) => ({ a, b, interval: pairedDifference(a, b, n) })))

test('pairs that all agree bound the difference as tightly as a count of none allows', () => {
  const high = expect.closeTo(0.1157033, 6)
  expect(pairedDifference(0, 0, 30)).toEqual({ difference: 0, low: expect.closeTo(-0.1157033, 6), high })
})

test.each([1, 2, 3, 5, 6, 10, 30])('over every outcome of %i pairs, the interval covers 95% or more', (n) => {
  const outcomes = outcomesOf(n)
  for (const p of range(0.003, 1, 0.043)) {
    for (const q of range(0.002, 1 - p, 0.043)) {
      const coverage = outcomes
        .filter(({ interval }) => covers(interval, p - q))
        .reduce((total, { a, b }) => total + binomial(a, n, p) * binomial(b, n - a, q / (1 - p)), 0)
      expect(coverage).toBeGreaterThan(0.95)
    }
  }
})

test.each([5, 6, 20, 100])("with %i pairs, the interval leaves out 0 just when McNemar's test rejects", (n) => {
  expect(outcomesOf(n).filter(({ a, b, interval }) => covers(interval, 0) === mcnemarExact(a, b) < 0.05)).toEqual([])
})

test.each([
  [5, 5],
  [4, 20],
  [30, 30],
])('over every outcome of %i and %i unpaired trials, the interval covers 95% or more', (n, m) => {
  const outcomes = range(n + 1).flatMap((a) =>
    range(m + 1).map((b) => ({ a, b, interval: unpairedDifference([{ a: { k: a, n }, b: { k: b, n: m } }]) })),
  )
  for (const p of range(0.01, 1, 0.07)) {
    for (const q of range(0.02, 1, 0.07)) {
      const coverage = outcomes
        .filter(({ interval }) => covers(interval, p - q))
        .reduce((total, { a, b }) => total + binomial(a, n, p) * binomial(b, m, q), 0)
      expect(coverage).toBeGreaterThan(0.95)
    }
  }
})

test('an uneven mix of easy and hard tasks is no difference', () => {
  const tables = [
    { a: { k: 90, n: 100 }, b: { k: 9, n: 10 } },
    { a: { k: 1, n: 10 }, b: { k: 10, n: 100 } },
  ]
  expect(fisherExact([{ a: { k: 91, n: 110 }, b: { k: 19, n: 110 } }])).toBeLessThan(1e-9)
  expect(fisherExact(tables)).toBeCloseTo(1)
  expect(unpairedDifference(tables).difference).toBe(0)
})
