import { mean, quantileSorted } from 'd3-array'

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

/** The mean of the known values, or null when there is none. */
export function meanOf(values: readonly (number | null)[]): number | null {
  return mean(values) ?? null
}

/** Describes the known values. Quantiles interpolate linearly between ranks, as R and NumPy do by default. */
export function describeValues(values: readonly (number | null)[]): Description {
  const sorted = Array.from(new Float64Array(values.filter((value) => value !== null)).sort())
  const at = (p: number): number | null => quantileSorted(sorted, p) ?? null
  return {
    n: sorted.length,
    mean: mean(sorted) ?? null,
    median: at(0.5),
    p5: at(0.05),
    p25: at(0.25),
    p75: at(0.75),
    p95: at(0.95),
  }
}
