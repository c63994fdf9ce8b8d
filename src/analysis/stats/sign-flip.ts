import { max, sum } from 'd3-array'

const STEPS = 100

/** As small whole numbers. Sizes are rounded whatever their sign, so the test stays exact. */
export function inSteps(values: number[]): number[] {
  const largest = max(values, Math.abs) || 1
  return values.map((value) => Math.sign(value) * Math.ceil((Math.abs(value) / largest) * STEPS))
}

/**
 * The exact chance of a sum at least this high, if each whole number were as likely to have had the other sign.
 * With differences of 1 and −1 it is McNemar's test.
 */
export function signFlipHigher(differences: number[]): number {
  // By the sum of the sizes that fall on the positive side.
  let chances = Float64Array.of(1)
  for (const size of differences.map(Math.abs)) {
    const before = chances
    chances = Float64Array.from(
      { length: before.length + size },
      (_, at) => ((before[at] ?? 0) + (before[at - size] ?? 0)) / 2,
    )
  }
  return Math.min(1, sum(chances.subarray(sum(differences, (value) => Math.max(0, value)))))
}
