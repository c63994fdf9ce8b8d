import { greatest, rollup } from 'd3-array'
import type { Manifest } from '../manifest.ts'
import type { StoredTrial } from './stored-trial.ts'

const NO_TOKENS = {
  inputTokens: null,
  outputTokens: null,
  cachedInputTokens: null,
  cacheCreationInputTokens: null,
  totalTokens: null,
}

/** A run that was resumed on another release can have its tokens counted in two ways. Each arm keeps its latest. */
export function countedAlike(trials: StoredTrial[], jobs: Manifest['jobs']): StoredTrial[] {
  const order = new Map<string | null, number>(jobs.map(({ id }, index) => [id, index]))
  const byAge = (x: StoredTrial, y: StoredTrial): number =>
    x.format - y.format || (order.get(x.job) ?? 0) - (order.get(y.job) ?? 0)
  const latest = rollup(
    trials.filter(({ completed, totalTokens }) => completed && totalTokens !== null),
    (ofArm) => greatest(ofArm, byAge)?.tokenCounting,
    ({ arm }) => arm,
  )
  return trials.map((trial) =>
    !trial.completed || trial.tokenCounting === latest.get(trial.arm) ? trial : { ...trial, ...NO_TOKENS },
  )
}
