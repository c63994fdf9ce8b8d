import type { Plan } from '../../core/plan.ts'
import { describeFullDisk } from '../../system/errors.ts'
import type { Awaitable } from '../../system/process/awaitable.ts'
import { withDeadline } from '../../system/process/cleanups.ts'
import { describeThrow } from '../../system/thrown-at.ts'
import { phaseTimeoutS } from '../run/plan.ts'

/** Runs one step of a trial under its own deadline, and names the step if it fails. */
export async function phase<T>(
  plan: Pick<Plan, 'experiment'>,
  name: string,
  work: (signal: AbortSignal) => Awaitable<T>,
): Promise<T> {
  try {
    return await withDeadline(phaseTimeoutS(plan), work)
  } catch (error) {
    throw new Error(`${name} failed: ${describeThrow(error)}`, describeFullDisk(error, '') ? { cause: error } : {})
  }
}
