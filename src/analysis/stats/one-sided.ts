import { bisectRight, range, sum } from 'd3-array'
import { logChoose } from './distributions.ts'
import { countChances, type TwoCounts } from './exact-tests.ts'

/** A test of whether one side is the higher. */
export interface OneSidedTest {
  p: number
  /** The chance of a p at or below `level` when the sides are equal. With few outcomes it is far below `level`. */
  chanceAt(level: number): number
  /** Tests that have this in common have the same `chanceAt`. */
  law: string
}

/** Keeps together the values that are equal but for rounding. */
const SLACK = 1 + 1e-9

/** Fisher's exact test of whether a has more events than b, each task keeping its own margins. */
export function fisherHigher(tables: readonly TwoCounts[]): OneSidedTest {
  return upperTail(
    countChances(tables),
    sum(tables, ({ a }) => a.k),
  )
}

/** McNemar's exact test of whether the pairs that disagree fall to a. */
export function mcnemarHigher(onlyA: number, onlyB: number): OneSidedTest {
  const n = onlyA + onlyB
  const chances = range(n + 1).map((k) => Math.exp(logChoose(n, k) - n * Math.LN2))
  return upperTail(chances, onlyA)
}

/**
 * A t test over n pairs, whose p is held to 4⁻ⁿ or more. The t test takes differences that are all alike for certainty.
 * Yet where trials are either cheap or costly, two equal arms differ by the same step in up to one pair of four.
 */
export function tHigher(p: number, pairs: number): OneSidedTest {
  const least = 0.25 ** pairs
  return {
    p: Math.max(p, least),
    law: `t ${pairs}`,
    chanceAt: (level) => (level * SLACK < least ? 0 : Math.min(1, level)),
  }
}

function upperTail(chances: readonly number[], seen: number): OneSidedTest {
  let tail = 0
  const rising = chances.toReversed().map((chance) => {
    tail += chance
    return Math.min(1, tail)
  })
  return {
    p: rising[chances.length - 1 - seen] ?? 0,
    law: rising.join(),
    chanceAt: (level) => rising[bisectRight(rising, level * SLACK) - 1] ?? 0,
  }
}
