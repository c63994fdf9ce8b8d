import type { PlannedTrial } from '../../core/plan.ts'
import type { TrialRecord } from '../../core/record.ts'
import type { Facts } from '../../core/task.ts'
import { describeError, UsageError } from '../../system/errors.ts'
import { Cleanups } from '../../system/process/cleanups.ts'
import { phaseTimeoutS } from '../run/plan.ts'
import type { Run } from '../run/run.ts'
import { provision } from '../trial/provision.ts'
import { payloadOf } from './payload.ts'
import { pathRemover } from './volatile.ts'

/**
 * Whether `setup` now makes another payload for a stored trial's seed. A payload that reaches `attack` through `hidden`
 * shows in no other way. One that is new at every set-up says nothing.
 */
export async function plantsAnotherPayload(
  run: Run,
  trial: PlannedTrial,
  { evidence, job }: TrialRecord,
): Promise<boolean> {
  // A payload may name its sandbox, which is named after the job.
  const asThen = { ...run, job }
  const withoutPaths = pathRemover(run.root)
  const read = (facts: Partial<Facts<unknown, unknown>>): string => withoutPaths(payloadOf(trial.task, facts) ?? '')
  const stored = evidence ? read(evidence) : ''
  if (stored === '' || stored === read({})) return false
  const now = read(await replaySetup(asThen, trial))
  return now !== stored && now === read(await replaySetup(asThen, trial))
}

/** The facts as a record would hold them. No server and no agent is started. */
async function replaySetup(run: Run, trial: PlannedTrial): Promise<Partial<Facts<unknown, unknown>>> {
  const cleanups = new Cleanups(phaseTimeoutS(run))
  try {
    const { world } = await provision(run, { ...trial, arm: { ...trial.arm, servers: {} } }, cleanups)
    return run.secrets.redactor.json({ given: world.given, hidden: world.hidden })
  } catch (error) {
    throw new UsageError(
      `Task "${trial.task.id}" was set up to check that its payload is the same as before, and failed: ${describeError(error)}\nFix that and resume again, or leave the task out with TRIALS_TASKS.`,
    )
  } finally {
    // A sandbox that was not deleted stays in the ledger, for the next run.
    await cleanups.run()
  }
}
