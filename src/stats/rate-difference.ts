import { sum } from 'd3-array'
import type { Interval } from './distributions.ts'
import type { TwoCounts } from './exact-tests.ts'
import { clopperPearson } from './rate.ts'

/** a's rate less b's, from −1 to 1. */
export interface RateDifference extends Interval {
  difference: number
}

/**
 * For one or more pairs. The difference is π(2θ − 1), where π is the share of pairs that disagree and θ the share of
 * those that fall to a. The interval is its range over the Clopper-Pearson intervals of both. That is on the wide
 * side, and it leaves out 0 exactly when McNemar's exact test rejects.
 */
export function pairedDifference(onlyA: number, onlyB: number, pairs: number): RateDifference {
  const disagree = clopperPearson(onlyA + onlyB, pairs)
  const toA = clopperPearson(onlyA, onlyA + onlyB)
  const corners = [disagree.low, disagree.high].flatMap((share) => [toA.low, toA.high].map((a) => share * (2 * a - 1)))
  return { difference: (onlyA - onlyB) / pairs, low: Math.min(...corners), high: Math.max(...corners) }
}

/**
 * For independent, non-empty samples: the mean of the tasks' differences with Mantel-Haenszel weights,
 * w ∝ nᵃnᵇ / (nᵃ + nᵇ). Each limit lies √Σ w²(dᵃ² + dᵇ²) away, where d is the distance from a rate to its
 * Clopper-Pearson limit on the side that matters (the square-and-add method).
 */
export function unpairedDifference(tables: readonly TwoCounts[]): RateDifference {
  const tasks = tables.map((table) => {
    const [a, b] = [clopperPearson(table.a.k, table.a.n), clopperPearson(table.b.k, table.b.n)]
    const [rateA, rateB] = [a.k / a.n, b.k / b.n]
    return {
      weight: (a.n * b.n) / (a.n + b.n),
      difference: rateA - rateB,
      down: Math.hypot(rateA - a.low, b.high - rateB),
      up: Math.hypot(a.high - rateA, rateB - b.low),
    }
  })
  const total = sum(tasks, ({ weight }) => weight)
  const difference = sum(tasks, (task) => task.weight * task.difference) / total
  const reach = (side: 'down' | 'up'): number => Math.hypot(...tasks.map((task) => task.weight * task[side])) / total
  return { difference, low: Math.max(-1, difference - reach('down')), high: Math.min(1, difference + reach('up')) }
}
