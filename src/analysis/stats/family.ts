import { groups, sum } from 'd3-array'
import type { OneSidedTest } from './one-sided.ts'

/** Something that may be claimed. Any one of its tests can show it. */
export interface Claim {
  tests: readonly OneSidedTest[]
  /** Its share of the error rate, relative to the other claims. */
  weight: number
}

const kindOf = ({ test, weight }: { test: OneSidedTest; weight: number }): string => `${weight} ${test.law}`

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
  // Ten arms on a hundred tasks make tens of thousands of tests, of only a few kinds.
  const kinds = new Map(groups(tests, kindOf).map(([kind, same]) => [kind, { first: same[0], left: same.length }]))
  for (const one of tests) {
    const { claim, rank } = one
    const chance = sum(kinds.values(), ({ first, left }) => first && left * first.test.chanceAt(rank * first.weight))
    const own = kinds.get(kindOf(one))
    if (own && --own.left === 0) kinds.delete(kindOf(one))
    // Rounded, so that a chance of exactly 1 in 20 does not pass for less.
    highest = Math.max(highest, Number(chance.toPrecision(9)))
    if (highest >= 1) break
    adjusted[claim] = Math.min(adjusted[claim] ?? 1, highest)
  }
  return adjusted
}
