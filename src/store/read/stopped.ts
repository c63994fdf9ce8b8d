import { sum } from 'd3-array'
import { FORMAT_VERSION, type TrialKey } from '../../core/record.ts'
import { trialPaths } from '../layout.ts'
import type { Store } from '../store.ts'
import { readTranscript } from '../transcripts.ts'

/** An attempt that the budget or an interrupt stopped has no record. Its events say what it cost, or null. */
export function costsOfStopped(folders: Store[], key: TrialKey): (number | null)[] {
  const { record, events } = trialPaths(key)
  return folders.flatMap((folder) => {
    if (folder.has(record) || !folder.has(events)) return []
    const transcript = readTranscript(folder, { ...key, formatVersion: FORMAT_VERSION })
    if (!transcript || (transcript.turns === 0 && transcript.usages.length === 0)) return []
    const priced = transcript.usages.filter(({ costUsd }) => costUsd !== undefined)
    return transcript.end?.costUsd ?? (priced.length === 0 ? null : sum(priced, ({ costUsd }) => costUsd))
  })
}
