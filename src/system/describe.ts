import { quantileSorted } from 'd3-array'

/** Each figure is null when no value is known. */
export interface Description {
  n: number
  mean: number | null
  median: number | null
  p5: number | null
  p25: number | null
  p75: number | null
  p95: number | null
}

/**
 * The mean of the known values, or null when there is none. A large report takes a million means, and d3's, which takes
 * any iterable, is several times slower.
 */
export function meanOf(values: ArrayLike<number | null>): number | null {
  let total = 0
  let count = 0
  for (let index = 0; index < values.length; index++) {
    const value = values[index]
    if (value === null || value === undefined) continue
    total += value
    count++
  }
  return count === 0 ? null : total / count
}

/** Describes the known values. Quantiles interpolate linearly between ranks, as R and NumPy do by default. */
export function describeValues(values: readonly (number | null)[]): Description {
  const sorted = new Float64Array(values.filter((value) => value !== null)).sort()
  // d3 only indexes it, whatever its types say, and a copy would cost as much as the sort.
  const at = (p: number): number | null => quantileSorted(sorted as unknown as number[], p) ?? null
  return {
    n: sorted.length,
    mean: meanOf(sorted),
    median: at(0.5),
    p5: at(0.05),
    p25: at(0.25),
    p75: at(0.75),
    p95: at(0.95),
  }
}
