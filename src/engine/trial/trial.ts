import { tmpdir } from 'node:os'
import { withOwnNames } from '../../agents/renamed.ts'
import type { Transcript } from '../../agents/transcript.ts'
import type { CutShort, TrialRecord } from '../../core/record.ts'
import { isResult } from '../../grading/cause.ts'
import type { Grade } from '../../grading/grade.ts'
import { gradeTrial } from '../../grading/grade.ts'
import { describeError, describeFullDisk } from '../../system/errors.ts'
import { Cleanups } from '../../system/process/cleanups.ts'
import { listSome } from '../../system/text/format.ts'
import { textOf } from '../../tools/mcp/results.ts'
import { isWrite } from '../../tools/mcp/surface.ts'
import { reopening } from '../../tools/shell/open.ts'
import { withJudgement } from '../judge/judge.ts'
import { compareReplay } from '../replay/compare.ts'
import { keyOf } from '../run/matrix.ts'
import { phaseTimeoutS } from '../run/plan.ts'
import type { Run } from '../run/run.ts'
import type { Footprint } from '../sharing/footprint.ts'
import { act, surroundingsOf } from './act.ts'
import type { Trial } from './equipped.ts'
import { gatherEvidence, observe, saveFiles } from './evidence.ts'
import { phase } from './phase.ts'
import type { Provisions } from './provision.ts'
import { provision } from './provision.ts'
import type { Progression } from './record.ts'
import { saveRecord } from './record.ts'
import type { Session } from './session.ts'
import { serverFor, withSteps } from './steps.ts'
import { writeRequest } from './task-request.ts'
import { measureTokenUse } from './token-use.ts'
import { findUnredactedChecks } from './unredacted-checks.ts'

interface TrialEnd {
  /** Null when the run's budget stopped it. Like an interrupted trial, it is then missing. */
  record: TrialRecord | null
  transcript: Transcript | undefined
  /** Why no further trial could succeed either, if that is so. */
  fatal: string | null
  /** What to say, if it found no room for its temporary files. */
  diskFull: string | null
  footprint: Footprint
}

/** A trial that has been provisioned, or has failed to be. */
export interface OpenTrial {
  /** Runs the trial and stores its record. It rejects only on an interrupt, or when nothing can be stored. */
  run(): Promise<TrialEnd>
  /** Removes what was provisioned once the trial has ended, and returns what went wrong in doing so. */
  close(): Promise<string[]>
}

export async function openTrial(run: Run, planned: Trial): Promise<OpenTrial> {
  const trial = { ...planned, arm: withOwnNames(planned.arm) }
  const cleanups = new Cleanups(phaseTimeoutS(run))
  trial.store.archive(keyOf(trial))
  const reached: Progression = { startedAt: new Date() }
  const provisioning = provision(run, trial, cleanups)
  await provisioning.catch(() => {})

  const finish = async (): Promise<TrialEnd> => {
    let diskFull: string | null = null
    const ending = await provisioning
      .then((provisions) => perform(run, trial, provisions, reached))
      .catch((error): CutShort => {
        diskFull = describeFullDisk(error, tmpdir())
        return { cause: 'harness', reason: describeError(error) }
      })
    if ('reason' in ending) run.signal.throwIfAborted()
    return {
      record: reached.session?.isUnpaid ? null : saveRecord(run, trial, reached, ending),
      transcript: reached.session?.witnessed,
      fatal: reached.harm ?? reached.session?.witnessed.end?.fatal ?? null,
      diskFull,
      footprint: footprintOf(trial, reached),
    }
  }
  let running: Promise<TrialEnd> | undefined
  let closing: Promise<string[]> | undefined
  return {
    run: () => (running ??= closing ? Promise.reject(new Error('The trial was cancelled.')) : finish()),
    // Vitest tears a cancelled case down while it still runs. Graded without its world, the trial would seem to fail.
    close: () => (closing ??= Promise.allSettled([running]).then(() => cleanups.run())),
  }
}

function footprintOf({ task, surface }: Trial, { session, changedData = [] }: Progression): Footprint {
  const steps = [...(task.before ?? []), ...(task.after ?? [])]
  const calls = session?.witnessed.calls ?? []
  return {
    task: task.id,
    calls: [
      ...steps.map((step) => ({ ...step, server: serverFor(step, surface) })),
      ...calls.flatMap(({ server, tool, input, sent }) =>
        server === null ? [] : { server, tool, input, text: sent && textOf(sent) },
      ),
    ],
    changedItsCopy: changedData.length > 0,
  }
}

/** The trial's life between set-up and teardown. It ends in a grade, or in why it cannot have one. */
async function perform(
  run: Run,
  trial: Trial,
  provisions: Provisions,
  reached: Progression,
): Promise<Grade | CutShort> {
  const request = await writeRequest(run, trial.task, provisions)

  const session = await withSteps(run, trial, provisions, request, async (servers) => {
    const acted = await act(run, trial, { ...provisions, servers }, request)
    if (trial.arm.shell) await run.guard.defer(reopening(provisions.workspace))()
    return acted
  })
  reached.session = session
  if (session.isUnpaid) return { cause: 'harness', reason: "The run's budget is spent." }
  reached.unobserved = () => gatherEvidence(trial, provisions, request, session)
  reached.tokenUse = await measureTokenUse(session.witnessed)
  const files = await saveFiles(trial, provisions)
  reached.files = files
  reached.changedData = await provisions.copies.changed()
  reached.harm = session.refusal ?? (await findHarm(trial, provisions, session))
  if (session.cutShort && !isResult(session.cutShort.cause)) return session.cutShort

  const { task, script, recorded, arm } = trial
  const { witnessed } = session
  reached.evidence = await observe(run, trial, provisions, request, session)
  const evidence = script ? reached.evidence : await withJudgement(run, task, reached.evidence, witnessed)
  reached.evidence = evidence
  if (evidence.judgement?.verdict === null) return { cause: 'harness', reason: evidence.judgement.reason }

  const grade = await phase(run, 'successCheck', () => {
    const gradable = { witnessed, evidence, files, scripted: script !== null }
    const first = gradeTrial(task, gradable)
    evidence.unredactedChecks = findUnredactedChecks(task, gradable, first.success, trial.store.redactor)
    return evidence.unredactedChecks ? gradeTrial(task, gradable) : first
  })
  const surroundings = surroundingsOf(run, trial, provisions, request.prompt)
  reached.replay =
    recorded && (await compareReplay(recorded, surroundings, { agent: arm.agent, witnessed, success: grade.success }))
  return grade
}

/** A server may reach its data by a way that cannot be redirected, such as a path in its code. */
async function findHarm(
  { surface }: Trial,
  { copies }: Provisions,
  { witnessed }: Session,
): Promise<string | undefined> {
  const changed = witnessed.calls.some((call) => isWrite(call, surface)) ? await copies.changedOriginals() : []
  const unreached = changed.length > 0 && (await copies.changed())?.length === 0
  if (!unreached) return undefined
  return `The real ${listSome(changed)} changed during a trial, and the trial's copy did not. So the server reaches that file in a way that the run cannot redirect, or another program changed it.\nPass the server that path in its args or env, and start a new run.`
}

/** A whole trial outside Vitest, as the detector gate and the parity repeats need. */
export async function runTrial(run: Run, trial: Trial): Promise<TrialRecord> {
  const open = await openTrial(run, trial)
  try {
    const { record } = await open.run()
    if (!record) throw new Error("The run's budget is spent.")
    return record
  } finally {
    await open.close()
  }
}
