import type { StoredEvidence, TrialRecord } from '../core/record.ts'
import type { Task } from '../core/task.ts'
import { trialPaths } from '../store/layout.ts'
import type { Store } from '../store/store.ts'
import { readWitnesses } from '../store/transcripts.ts'
import { gradeTrial } from './grade.ts'
import { joinWitnesses } from './witnesses.ts'

/**
 * A record as today's grader would write it, from the stored events, wire, files and evidence. It keeps the fields that
 * this release does not know. Throws when the grader does, or a part is gone.
 */
export function gradeStored(store: Store, task: Task, record: TrialRecord, evidence: StoredEvidence): TrialRecord {
  const paths = trialPaths(record)
  const { transcript, wire, settled } = readWitnesses(store, { ...record, evidence })
  const witnessed = joinWitnesses(transcript, wire)
  const files = new Map(store.list(paths.files).map((name) => [name, store.readBytes(`${paths.files}/${name}`)]))
  const grade = gradeTrial(task, { witnessed, evidence, files, scripted: record.script !== null })
  const { success, metrics, discovery } = grade
  return {
    ...record,
    ...grade,
    isClean: undefined,
    success: { ...record.success, notChecked: undefined, ...success },
    discovery: { ...record.discovery, ...discovery },
    metrics: {
      ...record.metrics,
      ...metrics,
      toolCalls: metrics.toolCalls.map((call, index) => ({ ...record.metrics.toolCalls[index], ...call })),
      ...settled,
    },
  }
}
