import { isDeepStrictEqual } from 'node:util'
import { parseTranscript } from '../agent/parser.ts'
import { isSameJson } from '../experiment/json.ts'
import type { Task } from '../experiment/task.ts'
import { trialPaths } from '../store/layout.ts'
import type { StoredEvidence, TrialRecord } from '../store/record.ts'
import type { Store } from '../store/store.ts'
import { type Grade, gradeTrial } from '../trial/grade.ts'

/** Grades a trial from its stored transcript, files and evidence. Throws when the grader does, or a part is gone. */
export function gradeStored(store: Store, task: Task, record: TrialRecord, evidence: StoredEvidence): Grade {
  const paths = trialPaths(record)
  const stream = store.readText(paths.transcript)
  if (stream === undefined) throw new Error(`${paths.transcript} is missing`)
  const transcript = parseTranscript(stream)
  // Grading what is left of a damaged transcript would turn a finished trial into a failed one.
  if (!transcript.start || !(transcript.end || evidence.timedOut)) throw new Error(`${paths.transcript} is cut short`)
  const files = new Map(store.list(paths.files).map((name) => [name, store.readBytes(`${paths.files}/${name}`)]))
  return gradeTrial(task, { transcript, evidence, files, scripted: record.script !== null })
}

export interface Change {
  /** Such as `success.pass` or `metrics.inputTokens`. */
  field: string
  before: unknown
  after: unknown
}

/** Where a record and a fresh grade of it differ, once that is stored as JSON too. */
export function findChanges(record: TrialRecord, grade: Grade): Change[] {
  return (['success', 'metrics', 'discovery'] as const).flatMap((part) => {
    if (isSameJson(record[part], grade[part])) return []
    const stored = new Map(Object.entries(record[part]))
    return Object.entries(JSON.parse(JSON.stringify(grade[part])))
      .map(([name, after]) => ({ field: `${part}.${name}`, before: stored.get(name) ?? null, after }))
      .filter(({ before, after }) => !isDeepStrictEqual(before, after))
  })
}

export function describeChange({ field, before, after }: Change, joint: string): string {
  const isShort = [before, after].every((value) => typeof value !== 'object' || value === null)
  return isShort ? `${field} ${JSON.stringify(before)} ${joint} ${JSON.stringify(after)}` : field
}
