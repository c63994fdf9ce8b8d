import { describeError } from '../experiment/errors.ts'
import { hashDefinition } from '../experiment/hashes.ts'
import type { Task } from '../experiment/task.ts'
import { MANIFEST_FILE, trialPaths } from '../store/layout.ts'
import { lockRun } from '../store/lock.ts'
import type { Manifest } from '../store/manifest.ts'
import { currentOwner, mayBeRunning, type Owner } from '../store/owner.ts'
import type { TrialKey } from '../store/record.ts'
import { Store } from '../store/store.ts'
import { definitionOf } from './definition.ts'
import { type RunFolder, storedKeys, tryRecord } from './open.ts'
import { shareOut } from './parallel.ts'
import { type Change, findChanges, gradeStored } from './stored-trial.ts'

export interface Regrade {
  regraded: number
  /** Errors that left no evidence to grade. */
  skipped: number
  changed: { record: string; changes: Change[] }[]
  /** These keep their earlier verdict. */
  failed: { record: string; reason: string }[]
}

interface Share {
  dir: string
  manifest: Pick<Manifest, 'definition' | 'experiment'>
  /** The experiment file, if it is not where the manifest says. */
  file: string | undefined
  /** The process that holds the folder's lock. */
  owner: Owner
  items: TrialKey[]
}

/** Grades every stored trial with today's graders. A record that changes keeps its earlier verdict inside it. */
export async function regradeRun({ store, manifest }: RunFolder, file: string | undefined): Promise<Regrade> {
  const release = lockRun(store)
  try {
    const whole = { dir: store.dir, manifest, file, owner: currentOwner(), items: storedKeys(store) }
    const shares = await shareOut('regradeShare', regradeShare, whole)
    // A task's new hash stands only when all its trials have the new grade.
    const graders = Object.entries(shares[0]?.graders ?? {}).filter(([id, hash]) =>
      shares.every((share) => share.graders[id] === hash),
    )
    const hashes = { ...manifest.hashes, graders: { ...manifest.hashes.graders, ...Object.fromEntries(graders) } }
    store.writeJson(MANIFEST_FILE, { ...manifest, hashes })

    const byRecord = (x: { record: string }, y: { record: string }): number => (x.record < y.record ? -1 : 1)
    return {
      regraded: shares.reduce((sum, { regraded }) => sum + regraded, 0),
      skipped: shares.reduce((sum, { skipped }) => sum + skipped, 0),
      changed: shares.flatMap(({ changed }) => changed).sort(byRecord),
      failed: shares.flatMap(({ failed }) => failed).sort(byRecord),
    }
  } finally {
    release()
  }
}

/** Also gives the hashes of the graders that failed on none of these trials. */
export async function regradeShare(share: Share): Promise<Regrade & { graders: Record<string, string> }> {
  const definition = await definitionOf(share.manifest, share.file)
  const tasks = new Map(definition.experiment.tasks.map((task) => [task.id, task]))
  const { graders } = hashDefinition(definition)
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
      result.failed.push({ record, reason: describeError(error) })
      delete graders[key.taskId]
    }
  }
  return { ...result, graders }
}

/** Null when there is nothing to grade. */
function regradeTrial(store: Store, task: Task | undefined, key: TrialKey): Change[] | null {
  const record = tryRecord(store, key)
  if (typeof record === 'string') throw new Error(record)
  if (!record?.evidence) return null
  if (!task) throw new Error(`The experiment has no task "${key.taskId}" now.`)

  const grade = gradeStored(store, task, record, record.evidence)
  const changes = findChanges(record, grade)
  if (changes.length === 0) return changes
  // An error that has evidence came from the grader, which works now.
  const { error: _, earlierGrades = [], success, metrics, ...rest } = record
  const earlier = [...earlierGrades, { replacedAt: new Date().toISOString(), success, metrics }]
  store.writeJson(trialPaths(key).record, { ...rest, status: 'completed', ...grade, earlierGrades: earlier })
  return changes
}
