import { sum } from 'd3-array'
import type { OneSidedTest } from './one-sided.ts'

/** Something that may be claimed. Any one of its tests can show it. */
export interface Claim {
  tests: readonly OneSidedTest[]
  /** Its share of the error rate, relative to the other claims. */
  weight: number
}

/**
 * Each claim's p, adjusted for all that were tested. This is Holm's method with weights, in which a test is charged
 * only for the p values that it can reach: with the tests in order of p / w, the i-th gets Σ P(pⱼ ≤ wⱼ pᵢ / wᵢ) over
 * j ≥ i, raised to the one before it. So a task that passes every time on both sides costs the others nothing.
 */
export function adjustTogether(claims: readonly Claim[]): number[] {
  const tests = claims
    .flatMap(({ tests, weight }, claim) => tests.map((test) => ({ test, weight, claim, rank: test.p / weight })))
    .sort((x, y) => x.rank - y.rank)
  const adjusted = claims.map(() => 1)
  let highest = 0
  for (const [index, { claim, rank }] of tests.entries()) {
    const chance = sum(tests.slice(index), ({ test, weight }) => test.chanceAt(rank * weight))
    // Rounded, so that a chance of exactly 1 in 20 does not pass for less.
    highest = Math.max(highest, Number(chance.toPrecision(9)))
    if (highest >= 1) break
    adjusted[claim] = Math.min(adjusted[claim] ?? 1, highest)
  }
  return adjusted
}
