import { describeError, UsageError } from '../experiment/errors.ts'
import { type Plan, phaseTimeoutS } from '../experiment/plan.ts'
import { Cleanups } from '../guard/cleanups.ts'
import { type Rig, startRig } from '../trial/rig.ts'
import { Secrets } from '../trial/secrets.ts'
import { redactOutput } from './output.ts'

/** Starts an experiment's services for work that is no run, and stops them. The result and any error are redacted. */
export async function withRig<T>(plan: Plan, work: (rig: Rig) => Promise<T>): Promise<T> {
  const secrets = new Secrets(plan)
  const cleanups = new Cleanups(phaseTimeoutS(plan))
  cleanups.add(redactOutput(secrets.redactor))
  try {
    return secrets.redactor.json(await work(await startRig(plan, secrets, cleanups)))
  } catch (error) {
    throw new UsageError(secrets.redactor.text(describeError(error)))
  } finally {
    await cleanups.run()
  }
}
