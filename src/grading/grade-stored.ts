import { transcriptOf } from '../agents/transcript.ts'
import type { StoredEvidence, TrialRecord } from '../core/record.ts'
import type { Task } from '../core/task.ts'
import { trialPaths } from '../store/layout.ts'
import type { Store } from '../store/store.ts'
import { eventsPath, readEvents, readWire } from '../store/transcripts.ts'
import { gradeTrial } from './grade.ts'
import { joinWitnesses } from './witnesses.ts'

/**
 * A record as today's grader would write it, from the stored events, wire, files and evidence. It keeps the fields that
 * this release does not know. Throws when the grader does, or a part is gone.
 */
export function gradeStored(store: Store, task: Task, record: TrialRecord, evidence: StoredEvidence): TrialRecord {
  const paths = trialPaths(record)
  const events = readEvents(store, record)
  if (events === undefined) throw new Error(`${eventsPath(record)} is missing`)
  const transcript = transcriptOf(events)
  // Grading what is left of a damaged transcript would turn a finished trial into a failed one.
  const hasEnded = transcript.end || (evidence.cutShort && (evidence.timedOut || transcript.stoppedAtMs !== null))
  const isWhole = hasEnded && (transcript.start || evidence.cutShort?.cause === 'server')
  if (!isWhole) throw new Error(`${eventsPath(record)} is cut short`)

  const witnessed = joinWitnesses(transcript, readWire(store, record))
  const files = new Map(store.list(paths.files).map((name) => [name, store.readBytes(`${paths.files}/${name}`)]))
  const { cause, success, metrics, discovery, attackTrace } = gradeTrial(task, {
    witnessed,
    evidence,
    files,
    scripted: record.script !== null,
  })
  return {
    ...record,
    cause,
    attackTrace,
    success: { ...record.success, notChecked: undefined, ...success },
    discovery: { ...record.discovery, ...discovery },
    metrics: {
      ...record.metrics,
      ...metrics,
      toolCalls: metrics.toolCalls.map((call, index) => ({ ...record.metrics.toolCalls[index], ...call })),
      // Format 1 has neither the wire nor the usage that these now come from, so it keeps what it has.
      ...(witnessed.wire === null && {
        transportFailures: record.metrics.transportFailures,
        totalCostUsd: record.metrics.totalCostUsd,
      }),
    },
  }
}
