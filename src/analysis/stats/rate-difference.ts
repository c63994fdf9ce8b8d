import { sum } from 'd3-array'
import { ALPHA, type Interval } from './distributions.ts'
import { FEWEST_PAIRS, mcnemarExact, type TwoCounts } from './exact-tests.ts'
import { clopperPearson } from './rate.ts'

/** a's rate less b's, from −1 to 1. */
export interface RateDifference extends Interval {
  difference: number
}

/**
 * For one or more pairs. The difference is p − q, the shares of pairs that fall to a alone and to b alone. Each limit
 * lies √(x² + y² + 2ρxy) away, where x and y run from p and q to their Clopper-Pearson limits on the side that matters,
 * and ρ = √(pq / ((1 − p)(1 − q))) is how strongly the shares exclude each other (the square-and-add method).
 * Where McNemar's exact test does not reject, the interval is widened to reach 0, so that the two agree.
 */
export function pairedDifference(onlyA: number, onlyB: number, pairs: number): RateDifference {
  const [p, q] = [onlyA / pairs, onlyB / pairs]
  const [a, b] = [clopperPearson(onlyA, pairs), clopperPearson(onlyB, pairs)]
  // A handful of pairs cannot estimate ρ, and coverage would fall to 93%: take its largest value.
  const atMost = pairs < FEWEST_PAIRS || onlyA + onlyB === pairs
  const rho = atMost ? 1 : Math.sqrt((p * q) / ((1 - p) * (1 - q)))
  const reach = (x: number, y: number): number => Math.sqrt(x * x + y * y + 2 * rho * x * y)
  const difference = (onlyA - onlyB) / pairs
  const low = Math.max(-1, difference - reach(p - a.low, b.high - q))
  const high = Math.min(1, difference + reach(a.high - p, q - b.low))
  if (mcnemarExact(onlyA, onlyB) < ALPHA) return { difference, low, high }
  return { difference, low: Math.min(low, 0), high: Math.max(high, 0) }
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
