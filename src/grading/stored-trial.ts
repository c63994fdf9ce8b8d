import { parseTranscript } from '../agents/claude-code/parser.ts'
import type { Task } from '../definition/task.ts'
import { trialPaths } from '../store/layout.ts'
import type { StoredEvidence, TrialRecord } from '../store/record.ts'
import type { Store } from '../store/store.ts'
import { type Grade, gradeTrial } from './grade.ts'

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
