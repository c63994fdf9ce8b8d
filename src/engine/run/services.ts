import type { Plan, Stage } from '../../core/plan.ts'
import type { RunContext, Service } from '../../core/service.ts'
import { Ledger } from '../../store/ledger.ts'
import { UsageError } from '../../system/errors.ts'
import { type Cleanups, withDeadline } from '../../system/process/cleanups.ts'
import type { Guard } from '../../system/process/guard.ts'
import { describeThrow } from '../../system/thrown-at.ts'
import { artifactsDir, phaseTimeoutS } from './plan.ts'
import type { Secrets } from './secrets.ts'

/** What a service has to tell the user. */
export interface Note {
  text: string
  report: boolean
}

/** Starts the experiment's services in order, and returns the context through which they are used. */
export async function startServices(
  plan: Stage & Partial<Pick<Plan, 'trials'>>,
  guard: Guard,
  secrets: Secrets,
  cleanups: Cleanups,
): Promise<{ context: RunContext; notes: Note[] }> {
  const notes: Note[] = []
  const trials = (plan.trials ?? []).map(({ arm, task }) => ({ arm: arm.name, taskId: task.id }))
  const values = new Map<Service, unknown>()
  const context: RunContext = {
    secrets: secrets.values,
    choices: plan.settings.choices,
    use: <T>(service: Service<T>): T => {
      if (values.has(service)) return values.get(service) as T
      throw new UsageError(
        `Service "${service.name}" is not running. List it under "services", before those that use it.`,
      )
    },
  }
  const ledger = new Ledger(artifactsDir(plan), plan.settings)
  const claim = (kind: string, id: string): (() => void) => {
    if (!plan.experiment.sandboxes?.some((sandbox) => sandbox.kind === kind)) {
      throw new UsageError(`List "${kind}" under the experiment's "sandboxes", so that leftovers can be found.`)
    }
    const entry = ledger.add(kind, id)
    return () => ledger.remove(entry)
  }
  for (const service of plan.experiment.services ?? []) {
    const start = (): unknown =>
      service.start({
        ...context,
        env: plan.env,
        trials,
        claim,
        note: (text, { report = false } = {}) => void notes.push({ text, report }),
        stateDir: guard.makeDir(),
        addSecret: secrets.add,
        onCleanup: cleanups.add,
      })
    const value = await withDeadline(phaseTimeoutS(plan), start).catch((error) => {
      throw new UsageError(`Service "${service.name}" did not start. ${describeThrow(error)}`)
    })
    values.set(service, value)
  }
  return { context, notes }
}
