import { max, rollups, sum } from 'd3-array'
import { ALPHA, betaQuantile } from './distributions.ts'
import { clopperPearson, type Rate } from './rate.ts'

/** An outcome, with its place in two crossed groupings, such as a wording and a task. */
export interface Clustered {
  outcome: boolean
  groups: [string, string]
}

/**
 * A rate whose trials come in groups that may behave alike. It is the Clopper-Pearson interval at the effective size
 * n / d (Korn and Graubard), where the design effect d is the two-way cluster-robust variance over the binomial one, and
 * is no less than 1 or than either grouping's own.
 *
 * Outcomes that nearly all agree show nothing of how groups differ. So the interval also reaches the bounds of none and
 * of all among the groups of the first grouping that has several: no number of repeats of six wordings rules out a seventh.
 */
export function clusteredRate(trials: Clustered[]): Rate {
  const [k, n] = [trials.filter(({ outcome }) => outcome).length, trials.length]
  const units = ([0, 1] as const)
    .map((side) => new Set(trials.map(({ groups }) => groups[side])).size)
    .find((size) => size > 1)
  if (units === undefined) return clopperPearson(k, n)
  const reach = clopperPearson(0, units).high
  if (k === 0 || k === n) return { k, n, low: k === 0 ? 0 : 1 - reach, high: k === 0 ? reach : 1 }

  const share = k / n
  const effectOf = (key: (trial: Clustered) => string): number => {
    const residuals = rollups(trials, (some) => sum(some, ({ outcome }) => Number(outcome) - share), key)
    const count = residuals.length
    return count < 2 ? 0 : ((count / (count - 1)) * sum(residuals, ([, residual]) => residual ** 2)) / (k * (1 - share))
  }
  const [first, second] = [effectOf(({ groups }) => groups[0]), effectOf(({ groups }) => groups[1])]
  const both = first + second - effectOf(({ groups }) => JSON.stringify(groups))
  const size = n / (max([1, first, second, both]) ?? 1)
  const [events, others] = [share * size, (1 - share) * size]
  return {
    k,
    n,
    low: Math.min(1 - reach, betaQuantile(ALPHA / 2, events, others + 1)),
    high: Math.max(reach, betaQuantile(1 - ALPHA / 2, events + 1, others)),
  }
}
