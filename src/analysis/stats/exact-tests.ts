import { sum } from 'd3-array'
import { fairCoinCdf, logChoose } from './distributions.ts'
import type { Count } from './rate.ts'

/** Two independent samples of one task. */
export interface TwoCounts {
  a: Count
  b: Count
}

/** With fewer pairs, McNemar's test stays above 5% even when all of them fall one way: 2 × 0.5⁵ = 0.0625. */
export const FEWEST_PAIRS = 6

/**
 * McNemar's exact test for paired outcomes. Only pairs that disagree count, and under no difference each falls
 * either way like a fair coin: p = min(1, 2 P(X ≤ min(onlyA, onlyB))), X ~ Binomial(onlyA + onlyB, 1/2).
 */
export function mcnemarExact(onlyA: number, onlyB: number): number {
  if (Math.abs(onlyA - onlyB) <= 1) return 1
  return 2 * fairCoinCdf(Math.min(onlyA, onlyB), onlyA + onlyB)
}

/**
 * Fisher's exact test for unpaired outcomes: with the margins fixed, a's count is hypergeometric, and p is the chance
 * of all counts no likelier than the one seen. Given several tasks it tests the sum of a's counts, each task keeping
 * its own margins, so that an uneven mix of easy and hard tasks cannot pass for a difference.
 */
export function fisherExact(tables: readonly TwoCounts[]): number {
  const chances = countChances(tables)
  const seen = chances[sum(tables, ({ a }) => a.k)] ?? 0
  // The slack keeps counts that are equally likely but for rounding.
  return Math.min(1, sum(chances.filter((chance) => chance <= seen * (1 + 1e-7))) / sum(chances))
}

/** The chance of each sum of a's counts, when the sides are equal and each task keeps its margins. */
export function countChances(tables: readonly TwoCounts[]): number[] {
  return tables.map(hypergeometric).reduce(convolve, [1])
}

function hypergeometric({ a, b }: TwoCounts): number[] {
  const events = a.k + b.k
  const all = logChoose(a.n + b.n, events)
  return Array.from({ length: Math.min(a.n, events) + 1 }, (_, k) =>
    events - k > b.n ? 0 : Math.exp(logChoose(a.n, k) + logChoose(b.n, events - k) - all),
  )
}

function convolve(left: number[], right: number[]): number[] {
  const chances = new Array<number>(left.length + right.length - 1).fill(0)
  // Where nearly every trial passes, most counts are impossible.
  const first = right.findIndex((chance) => chance > 0)
  for (let i = 0; i < left.length; i++) {
    const x = left[i] ?? 0
    if (x === 0) continue
    for (let j = first; j < right.length; j++) chances[i + j] = (chances[i + j] ?? 0) + x * (right[j] ?? 0)
  }
  return chances
}
