import { sum } from 'd3-array'
import type { RunCell, StoredRun } from '../store/read/run.ts'
import type { StoredTrial } from '../store/read/stored-trial.ts'

export interface Spent {
  /** All that is known to be spent, with errors, earlier attempts and stopped trials. Null in a scripted run. */
  spentUsd: number | null
  /** Attempts that may have cost money without reporting it. */
  unknownCosts: number
}

export function spentOn(run: StoredRun, cells: RunCell[]): Spent {
  const recorded = cells.flatMap((cell) => cell.attempts.concat(cell.trials)).filter(mayHaveCostMoney)
  const costs = [...recorded.map(({ costUsd }) => costUsd), ...cells.flatMap((cell) => cell.stoppedUsd ?? [])]
  const known = costs.filter((usd) => usd !== null)
  return {
    spentUsd: known.length === 0 ? null : sum(known),
    unknownCosts: run.scripted ? 0 : costs.length - known.length,
  }
}

/** A trial that failed before its agent was ready never reached the model. */
function mayHaveCostMoney({ costUsd, madeNoRequest, completed, startupMs }: StoredTrial): boolean {
  return costUsd !== null || (!madeNoRequest && (completed || startupMs !== null))
}
