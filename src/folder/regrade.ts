import { describeError } from '../experiment/errors.ts'
import { hashDefinition } from '../experiment/hashes.ts'
import type { Definition } from '../experiment/plan.ts'
import type { Task } from '../experiment/task.ts'
import { MANIFEST_FILE, trialPaths } from '../store/layout.ts'
import { lockRun } from '../store/lock.ts'
import type { TrialKey } from '../store/record.ts'
import type { Store } from '../store/store.ts'
import { type RunFolder, storedKeys, tryRecord } from './open.ts'
import { type Change, findChanges, gradeStored } from './stored-trial.ts'

export interface Regrade {
  regraded: number
  /** Errors that left no evidence to grade. */
  skipped: number
  changed: { record: string; changes: Change[] }[]
  /** These keep their earlier verdict. */
  failed: { record: string; reason: string }[]
}

/** Grades every stored trial with today's graders. A record that changes keeps its earlier verdict inside it. */
export function regradeRun({ store, manifest }: RunFolder, definition: Definition): Regrade {
  const release = lockRun(store)
  try {
    const result: Regrade = { regraded: 0, skipped: 0, changed: [], failed: [] }
    const tasks = new Map(definition.experiment.tasks.map((task) => [task.id, task]))
    const { graders } = hashDefinition(definition)
    for (const key of storedKeys(store)) {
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
    const hashes = { ...manifest.hashes, graders: { ...manifest.hashes.graders, ...graders } }
    store.writeJson(MANIFEST_FILE, { ...manifest, hashes })
    return result
  } finally {
    release()
  }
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
