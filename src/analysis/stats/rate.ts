import { ALPHA, betaQuantile, type Interval } from './distributions.ts'
import { remembering } from './remember.ts'

export interface Count {
  k: number
  n: number
}

export interface Rate extends Count, Interval {}

/**
 * The Clopper-Pearson interval for k events in n independent trials: Beta(α/2; k, n − k + 1) to
 * Beta(1 − α/2; k + 1, n − k). It covers at least 95% at any n. With no trials it is 0 to 1.
 */
export function clopperPearson(k: number, n: number): Rate {
  return { k, n, low: lowerLimit(k, n), high: upperLimit(k, n) }
}

const lowerLimit = remembering((k, n) => (k === 0 ? 0 : betaQuantile(ALPHA / 2, k, n - k + 1)))
const upperLimit = remembering((k, n) => (k === n ? 1 : betaQuantile(1 - ALPHA / 2, k + 1, n - k)))

/** The exact one-sided 95% upper bound on a rate: Beta(1 − α; k + 1, n − k). With no event it is 1 − α^(1/n). */
export function upperBound({ k, n }: Count): number {
  if (k === n) return 1
  return k === 0 ? 1 - ALPHA ** (1 / n) : betaQuantile(1 - ALPHA, k + 1, n - k)
}

/** The rate of true among the known outcomes. */
export function rateOf(outcomes: readonly (boolean | null)[]): Rate {
  const known = outcomes.filter((outcome) => outcome !== null)
  return clopperPearson(known.filter(Boolean).length, known.length)
}

/** pass^k, the chance that k tries of one task all pass: C(passed, k) / C(n, k). Null with fewer than k trials. */
export function passPowerK(n: number, passed: number, k: number): number | null {
  if (k > n) return null
  let chance = 1
  for (let drawn = 0; drawn < k; drawn++) chance *= Math.max(0, passed - drawn) / (n - drawn)
  return chance
}

/** pass@k, the chance that one or more of k tries pass: 1 − C(n − passed, k) / C(n, k). */
export function passAtK(n: number, passed: number, k: number): number | null {
  const allFail = passPowerK(n, n - passed, k)
  return allFail === null ? null : 1 - allFail
}
