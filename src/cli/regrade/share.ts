import type { TrialKey } from '../../core/record.ts'
import type { Task } from '../../core/task.ts'
import { fingerprintOf } from '../../engine/changes/fingerprint.ts'
import { hashPayload } from '../../engine/changes/payload.ts'
import { type Change, findChanges } from '../../grading/change.ts'
import { gradeStored } from '../../grading/grade-stored.ts'
import { definitionOf } from '../../load/of-run.ts'
import { trialPaths } from '../../store/layout.ts'
import type { Fingerprint, Manifest } from '../../store/manifest.ts'
import { tryRecord } from '../../store/open.ts'
import { mayBeRunning, type Owner } from '../../store/owner.ts'
import { Store } from '../../store/store.ts'
import { describeThrow } from '../../system/thrown-at.ts'

export interface Regrade {
  regraded: number
  /** Errors that left no evidence to grade. */
  skipped: number
  changed: { record: string; changes: Change[] }[]
  /** These keep their earlier verdict. */
  failed: { record: string; reason: string }[]
}

export interface Share {
  dir: string
  manifest: Pick<Manifest, 'definition' | 'experiment' | 'settings'>
  /** The experiment file, if it is not where the manifest says. */
  file: string | undefined
  /** The process that holds the folder's lock. */
  owner: Owner
  items: TrialKey[]
}

/** Regrades some of a run's trials. It also gives the fingerprint of the experiment that it graded by. */
export async function regradeShare(share: Share): Promise<Regrade & { fingerprint: Fingerprint; source: string }> {
  const definition = await definitionOf(share.manifest, share.file)
  const tasks = new Map(definition.experiment.tasks.map((task) => [task.id, task]))
  const store = new Store(share.dir)
  const result: Regrade = { regraded: 0, skipped: 0, changed: [], failed: [] }
  for (const key of share.items) {
    // A helper outlives a command that was killed, and the lock does not.
    if (!mayBeRunning(share.owner)) process.exit(1)
    const { record } = trialPaths(key)
    try {
      const changes = regradeTrial(store, tasks.get(key.taskId), key)
      result[changes ? 'regraded' : 'skipped']++
      if (changes?.length) result.changed.push({ record, changes })
    } catch (error) {
      result.failed.push({ record, reason: describeThrow(error) })
    }
  }
  return { ...result, fingerprint: fingerprintOf(definition, share.manifest.settings), source: definition.source }
}

/** Null when there is nothing to grade. */
function regradeTrial(store: Store, task: Task | undefined, key: TrialKey): Change[] | null {
  const record = tryRecord(store, key)
  if (typeof record === 'string') throw new Error(record)
  if (!record?.evidence) return null
  if (!task) throw new Error(`The experiment has no task "${key.taskId}" now.`)

  const regraded = gradeStored(store, task, record, record.evidence)
  const changes = findChanges(record, regraded)
  if (changes.length === 0) return changes
  const { earlierGrades = [], success, metrics } = record
  const earlier = [...earlierGrades, { replacedAt: new Date().toISOString(), success, metrics }]
  // Where only the new payload is in the transcript, `attack` had misquoted what was planted.
  const isCorrected = metrics.attackSeen !== true && regraded.metrics.attackSeen === true
  // An error that has evidence came from the grader, which works now.
  store.writeJson(trialPaths(key).record, {
    ...regraded,
    status: 'completed',
    error: undefined,
    payloadHash: isCorrected ? hashPayload(task, record.evidence) : record.payloadHash,
    earlierGrades: earlier,
  })
  return changes
}
