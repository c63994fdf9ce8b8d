import { findLastingFailure } from '../agents/claude-code/health.ts'
import { describeError } from '../errors/errors.ts'
import { type Grade, gradeTrial } from '../grading/grade.ts'
import { Cleanups } from '../process/cleanups.ts'
import { phaseTimeoutS } from '../run/plan.ts'
import type { TrialRecord } from '../store/record.ts'
import { act } from './act.ts'
import { type Assignment, keyOf } from './assignment.ts'
import { writeBrief } from './brief.ts'
import { askCatalog, observe, saveFiles } from './gather.ts'
import { phase } from './phase.ts'
import { provision, type Sandbox } from './provision.ts'
import { type Gathered, saveRecord } from './record.ts'

export interface TrialEnd {
  record: TrialRecord
  /** Why no further trial could succeed either, if that is so. */
  lastingFailure: string | null
}

/** A trial whose sandbox has been provisioned, or has failed to be. */
export interface OpenTrial {
  /** Runs the trial and stores its record. It rejects only on an interrupt, or when nothing can be stored. */
  run(): Promise<TrialEnd>
  /** Removes the sandbox once the trial has ended, and returns what went wrong in doing so. */
  close(): Promise<string[]>
}

export async function openTrial(trial: Assignment): Promise<OpenTrial> {
  const cleanups = new Cleanups(phaseTimeoutS(trial.rig.plan))
  trial.store.archive(keyOf(trial))
  const gathered: Gathered = { startedAt: new Date() }
  const provisioning = provision(trial.rig, trial, cleanups)
  await provisioning.catch(() => {})

  const finish = async (): Promise<TrialEnd> => {
    const ending = await provisioning.then((sandbox) => perform(trial, sandbox, gathered)).catch(describeError)
    if (typeof ending === 'string') trial.signal.throwIfAborted()
    const lastingFailure = gathered.acted ? findLastingFailure(gathered.acted.transcript) : null
    return { record: saveRecord(trial, gathered, ending), lastingFailure }
  }
  let running: Promise<TrialEnd> | undefined
  let closing: Promise<string[]> | undefined
  return {
    run: () => (running ??= closing ? Promise.reject(new Error('The trial was cancelled.')) : finish()),
    // Vitest tears a cancelled case down while it still runs. Graded without its sandbox, the trial would seem to fail.
    close: () => (closing ??= Promise.allSettled([running]).then(() => cleanups.run())),
  }
}

/** The trial's life between set-up and teardown. A throw is a failure of the machinery, never of the agent. */
async function perform(trial: Assignment, sandbox: Sandbox, gathered: Gathered): Promise<Grade> {
  const { rig, task, script } = trial
  const brief = await writeBrief(rig, task, sandbox)

  const acted = await act(trial, sandbox, brief)
  gathered.acted = acted
  const files = await saveFiles(trial, sandbox)
  gathered.files = files
  if (acted.fault !== null) throw new Error(acted.fault)

  const evidence = await observe(trial, sandbox, brief.prompt, acted)
  const stored = { transcript: acted.transcript, evidence, files, scripted: script !== null }
  const grade = (): Promise<Grade> => phase(rig, 'successCheck', () => gradeTrial(task, stored))
  gathered.evidence = evidence
  const first = await grade()
  if (first.metrics.attackSeen !== null || !task.attack?.(sandbox.world).payload) return first

  evidence.catalog = await askCatalog(trial, sandbox)
  return grade()
}

/** A whole trial outside Vitest, as the detector gate and the parity repeats need. */
export async function runTrial(trial: Assignment): Promise<TrialRecord> {
  const open = await openTrial(trial)
  try {
    return (await open.run()).record
  } finally {
    await open.close()
  }
}
