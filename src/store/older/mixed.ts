import { greatest, rollup } from 'd3-array'
import type { Manifest } from '../manifest.ts'
import type { StoredTrial } from '../read/stored-trial.ts'

const NO_TOKENS = {
  inputTokens: null,
  outputTokens: null,
  cachedInputTokens: null,
  cacheCreationInputTokens: null,
  totalTokens: null,
}

/** A run that was resumed on another release can be measured in two ways. Only the later way's figures are kept. */
export function measuredAlike(trials: StoredTrial[], manifest: Manifest | null): StoredTrial[] {
  const order = new Map<string | null, number>(manifest?.jobs.map(({ id }, index) => [id, index]))
  const byAge = (x: StoredTrial, y: StoredTrial): number =>
    x.formatVersion - y.formatVersion || (order.get(x.job) ?? 0) - (order.get(y.job) ?? 0)
  const latest = rollup(
    trials.filter(({ completed, totalTokens }) => completed && totalTokens !== null),
    (ofArm) => greatest(ofArm, byAge)?.tokenCounting,
    ({ arm }) => arm,
  )
  const hasTap = trials.some(({ completed, timedBy }) => completed && timedBy === 'tap')
  return trials
    .map((trial) => (hasTap && trial.timedBy !== 'tap' ? withoutMcpTimes(trial) : trial))
    .map((trial) =>
      !trial.completed || trial.tokenCounting === latest.get(trial.arm) ? trial : { ...trial, ...NO_TOKENS },
    )
}

function withoutMcpTimes(trial: StoredTrial): StoredTrial {
  const calls = trial.calls.map((call) => ({ ...call, mcpMs: null }))
  return { ...trial, mcpLatencyMs: null, coldStartMs: null, calls }
}
