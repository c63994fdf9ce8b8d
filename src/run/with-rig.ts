import { describeError, UsageError } from '../errors/errors.ts'
import { Cleanups } from '../process/cleanups.ts'
import { redactOutput } from '../secrets/output.ts'
import { Secrets } from '../secrets/secrets.ts'
import { type Rig, startRig } from '../trial/rig.ts'
import { type Plan, phaseTimeoutS } from './plan.ts'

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
