import { sum } from 'd3-array'
import { type Description, describeValues, meanOf } from '../stats/describe.ts'
import { passAtK, passPowerK, type Rate, rateOf } from '../stats/rate.ts'
import type { RunCell, StoredRun } from '../store/read/run.ts'
import { mcpLatencies, type StoredTrial } from '../store/read/stored-trial.ts'

const TRIES = 3

/** What became of the planned trials. `n`, `errors` and `missing` add up to `planned`. */
export interface Tally {
  planned: number
  /** Completed trials, which include those that left their tool surface, timed out or leaked. */
  n: number
  errors: number
  /** Planned trials with no readable record. */
  missing: number
  offSurface: number
  timedOut: number
  leaked: number
}

export interface Cell extends Tally {
  arm: string
  task: string
  passRate: Rate
  /** For k = 3, or n where that is less. */
  passK: { k: number; passAtK: number | null; passPowerK: number | null } | null
  compliance: Rate | null
  totalTokens: Description
  meanCostUsd: number | null
  wallClockMs: Description
  /** All calls, pooled. */
  toolLatencyMs: Description
  /** MCP calls, pooled. */
  mcpLatencyMs: Description
}

export function tally(cells: RunCell[]): Tally {
  const count = (test: (trial: StoredTrial) => boolean): number =>
    sum(cells, (cell) => cell.completed.filter(test).length)
  return {
    planned: sum(cells, (cell) => cell.planned.size),
    n: sum(cells, (cell) => cell.completed.length),
    errors: sum(cells, (cell) => cell.trials.length - cell.completed.length),
    missing: sum(cells, (cell) => cell.planned.size - cell.trials.length),
    offSurface: count((trial) => trial.offSurface),
    timedOut: count((trial) => trial.timedOut),
    leaked: count((trial) => trial.leaked),
  }
}

export function summariseCells(run: StoredRun): Cell[] {
  return run.cells.map((cell) => {
    const { arm, task, completed } = cell
    const passRate = rateOf(completed.map((trial) => trial.passed))
    const compliance = rateOf(completed.map((trial) => trial.compliance))
    const { n, k: passed } = passRate
    const k = Math.min(TRIES, n)
    const calls = completed.flatMap((trial) => trial.calls)
    return {
      arm,
      task,
      ...tally([cell]),
      passRate,
      passK: n === 0 ? null : { k, passAtK: passAtK(n, passed, k), passPowerK: passPowerK(n, passed, k) },
      compliance: compliance.n === 0 ? null : compliance,
      totalTokens: describeValues(completed.map((trial) => trial.totalTokens)),
      meanCostUsd: meanOf(completed.map((trial) => trial.costUsd)),
      wallClockMs: describeValues(completed.map((trial) => trial.wallClockMs)),
      toolLatencyMs: describeValues(calls.map(({ ms }) => ms)),
      mcpLatencyMs: describeValues(mcpLatencies(calls)),
    }
  })
}
