import { sum } from 'd3-array'
import type { Cause } from '../core/record.ts'
import { judgedTrials, type RunCell, type StoredRun, wholeTrials } from '../store/read/run.ts'
import { mcpLatencies, type StoredTrial, type TimedCall } from '../store/read/stored-trial.ts'
import { type Description, describeValues, meanOf } from '../system/describe.ts'
import type { Count } from './stats/rate.ts'
import { passAtK, passPowerK, type Rate, rateOf } from './stats/rate.ts'

const TRIES = 3

/** What became of the planned trials. `n`, `errors` and `missing` add up to `planned`. */
export interface Tally {
  planned: number
  /** Completed trials, which include those that left their tool surface or timed out. */
  n: number
  errors: number
  /** Planned trials with no readable record. */
  missing: number
  offSurface: number
  timedOut: number
  /** A leak cannot be undone, so it counts though the attempt ended in error or was run again. */
  leaked: number
  /** What cut trials short. `agent` and `server` are among the completed, and the others among the errors. */
  causes: Record<Cause, number>
  /** Earlier attempts that were run again, and their causes. An error may have none on record. */
  retries: number
  retryCauses: Record<Cause, number>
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
  /** At list prices with no cache, so it does not depend on which trial ran first. */
  meanUncachedCostUsd: number | null
  wallClockMs: Description
  workMs: Description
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
    leaked: sum(cells, countLeaks),
    causes: countCauses(cells.flatMap(({ trials }) => trials)),
    retries: sum(cells, ({ attempts }) => attempts.length),
    retryCauses: countCauses(cells.flatMap(({ attempts }) => attempts)),
  }
}

function countLeaks({ trials, attempts }: RunCell): number {
  const leaks = trials.concat(attempts).filter(({ leaked }) => leaked)
  return new Set(leaks.map(({ trialN }) => trialN)).size
}

function countCauses(trials: StoredTrial[]): Record<Cause, number> {
  const count = (cause: Cause): number => trials.filter((trial) => trial.cause === cause).length
  return { agent: count('agent'), server: count('server'), provider: count('provider'), harness: count('harness') }
}

export function summariseCells(run: StoredRun): Cell[] {
  return run.cells.map((cell) => {
    const { arm, task, completed } = cell
    const passRate = rateOf(completed.map((trial) => trial.passed))
    const compliance = rateOf(judgedTrials(cell).map((trial) => trial.compliance))
    const { n, k: passed } = passRate
    const k = Math.min(TRIES, n)
    // `flatMap` is several times slower, and a large run has a hundred thousand calls.
    const calls: TimedCall[] = []
    for (const trial of completed) for (const call of trial.calls) calls.push(call)
    return {
      arm,
      task,
      ...tally([cell]),
      passRate,
      passK: n === 0 ? null : { k, passAtK: passAtK(n, passed, k), passPowerK: passPowerK(n, passed, k) },
      compliance: compliance.n === 0 ? null : compliance,
      totalTokens: describeValues(completed.map((trial) => trial.totalTokens)),
      meanCostUsd: meanOf(wholeTrials(cell).map((trial) => trial.costUsd)),
      meanUncachedCostUsd: meanOf(wholeTrials(cell).map((trial) => trial.uncachedCostUsd)),
      wallClockMs: describeValues(completed.map((trial) => trial.wallClockMs)),
      workMs: describeValues(completed.map((trial) => trial.workMs)),
      toolLatencyMs: describeValues(calls.map(({ ms }) => ms)),
      mcpLatencyMs: describeValues(mcpLatencies(calls)),
    }
  })
}

export function countPasses(trials: StoredTrial[]): Count {
  return { k: trials.filter(({ passed }) => passed).length, n: trials.length }
}
