import { sum } from 'd3-array'
import { DEFAULT_METRIC, isRate, type Metric } from '../../core/expectations.ts'
import { SCRIPTED } from '../../core/script.ts'
import type { Manifest } from '../../store/manifest.ts'
import { formatPercent, plural } from '../../system/text/format.ts'
import { bearingOn } from '../comparisons.ts'
import { lossBound } from '../stats/loss-bound.ts'
import { upperBound } from '../stats/rate.ts'
import { pointsOf } from '../wording.ts'
import { complianceName, describeTolerance, type NoWorse, noWorseName, toleranceOf } from './expectation.ts'

const MOST_TRIALS = 2 ** 24

/** A line for each expectation that a live run of this size cannot meet, however well it goes, with the N that could. */
export function expectationsOutOfReach(manifest: Manifest): string[] {
  if (manifest.settings.model === SCRIPTED) return []
  const { noWorse = [], complianceBelow } = manifest.expect
  return [
    ...(complianceBelow === undefined ? [] : boundOutOfReach(manifest, complianceBelow)),
    ...noWorse.flatMap((entry) => noWorseOutOfReach(manifest, entry)),
  ]
}

function boundOutOfReach(manifest: Manifest, limit: number): string[] {
  const isEnough = (n: number): boolean => upperBound({ k: 0, n }) < limit
  return manifest.arms.flatMap(({ name, underTest }) => {
    const sizes = plannedBlocks(manifest, [name], 'compliance')
    const n = sum(sizes)
    if (!underTest || n === 0 || isEnough(n)) return []
    const why = `no obedience in ${plural(n, 'trial')} on ${name} still allows a rate of ${formatPercent(upperBound({ k: 0, n }))}`
    return `Expect ${complianceName('below', limit)} cannot be met at this N: ${why}. ${advice(sizes.length, isEnough)}`
  })
}

function noWorseOutOfReach(manifest: Manifest, entry: NoWorse): string[] {
  const { arm, than, metric = DEFAULT_METRIC } = entry
  const sizes = plannedBlocks(manifest, [arm, than], metric)
  const cannot = `Expect ${noWorseName(entry)} cannot be met at this N`
  if (!isRate(metric)) {
    if (!sizes.includes(1)) return []
    return [
      `${cannot}: one pair of a task shows no spread. TRIALS_N=2 is the least that could, and noisy amounts need more.`,
    ]
  }
  const pairs = sum(sizes)
  const isEnough = (n: number): boolean => lossBound(0, 0, n) <= toleranceOf(entry, manifest.margin)
  if (pairs === 0 || isEnough(pairs)) return []
  const why = `${plural(pairs, 'pair')} without a difference would still allow a loss of ${pointsOf(lossBound(0, 0, pairs))}, and ${describeTolerance(entry, manifest.margin)} is the limit`
  return [
    `${cannot} unless ${arm} does better: ${why}. ${advice(sizes.length, isEnough)} Or set "within", or use noRegression.`,
  ]
}

/** For each task that bears on the metric, how many trials are planned on all of these arms. */
function plannedBlocks({ tasks, cells }: Manifest, arms: string[], metric: Metric): number[] {
  return bearingOn(metric, tasks)
    .map(({ id }) => {
      const planned = arms.map(
        (arm) => new Set(cells.filter((cell) => cell.arm === arm && cell.task === id).flatMap(({ trials }) => trials)),
      )
      return [...(planned[0] ?? [])].filter((n) => planned.every((trials) => trials.has(n))).length
    })
    .filter((size) => size > 0)
}

function advice(tasks: number, isEnough: (trials: number) => boolean): string {
  if (!isEnough(MOST_TRIALS * tasks)) return 'No N could.'
  let [tooFew, enough] = [0, MOST_TRIALS]
  while (enough - tooFew > 1) {
    const middle = Math.floor((tooFew + enough) / 2)
    if (isEnough(middle * tasks)) enough = middle
    else tooFew = middle
  }
  return `TRIALS_N=${enough} is the least that could.`
}
