import { sum } from 'd3-array'
import { cellsOf, type RunCell, type StoredRun } from '../store/read/run.ts'
import type { StoredTrial } from '../store/read/stored-trial.ts'
import type { Measured, RateComparison } from './comparison.ts'
import { type ArmPair, rematch } from './matching.ts'
import { compareRates } from './rates.ts'
import { MEASURED_APART, sampleOf } from './sample.ts'
import { type Rate, rateOf } from './stats/rate.ts'
import { whyLopsided } from './withhold.ts'

export interface ArmReliability {
  arm: string
  /** Trials whose first attempt ended in error, or had a call or connection fail in transit. */
  firstAttemptFailures: Rate
  firstAttemptErrors: number
  /** Failures in transit, over all attempts. */
  transportFailures: number
  /** Errors that were run again. */
  retries: number
}

export function armReliability(run: StoredRun, arm: string): ArmReliability {
  const cells = cellsOf(run, arm)
  const first = cells.flatMap(firstAttempts)
  return {
    arm,
    firstAttemptFailures: rateOf(first.map(failedAttempt)),
    firstAttemptErrors: first.filter(({ completed }) => !completed).length,
    transportFailures: sum(cells, (cell) => sum(cell.attempts.concat(cell.trials), (trial) => trial.transportFailures)),
    retries: sum(cells, ({ attempts }) => attempts.length),
  }
}

/**
 * Servers and transports are real in a scripted run too, so this verdict stands there. `counts` says which first attempts
 * may be used.
 */
export function compareReliability(
  armPair: ArmPair,
  counts: (trial: StoredTrial) => boolean = () => true,
): Measured<RateComparison> {
  const { matches } = rematch(armPair, firstAttempts)
  const ways = (trials: StoredTrial[]): number => new Set(trials.map(({ timedBy }) => timedBy)).size
  const alike = matches.filter(({ paired, a, b }) => paired || ways([...a.trials, ...b.trials]) === 1)
  const sample = sampleOf(
    alike,
    (trial) => (counts(trial) ? Number(failedAttempt(trial)) : null),
    ({ a, b }) => a?.timedBy === b?.timedBy,
  )
  const isApart = sample.strata.length === 0 && (alike.length < matches.length || sample.lost.apart > 0)
  const comparison = compareRates(armPair, 'firstAttemptFailure', sample)
  const overwritten = matches.some(({ a, b }) => a.trials.concat(b.trials).some(({ keepsAttempts }) => !keepsAttempts))
  const reason = overwritten
    ? 'These records keep no attempt that was run again.'
    : isApart
      ? MEASURED_APART
      : whyLopsided(armPair, sample)
  return { row: reason ? { ...comparison, verdict: 'withheld', reason } : comparison, sample }
}

/** Resuming replaces an error with a completed trial, which would hide a server that often fails. */
function firstAttempts({ attempts, trials }: RunCell): StoredTrial[] {
  if (attempts.length === 0) return trials
  const first = new Map<number, StoredTrial>()
  for (const trial of attempts.concat(trials)) if (!first.has(trial.trialN)) first.set(trial.trialN, trial)
  return [...first.values()]
}

export function failedAttempt(trial: StoredTrial): boolean {
  return !trial.completed || trial.cause === 'server' || (trial.transportFailures ?? 0) > 0
}
