import { readClaudeStream } from '../agents/registry.ts'
import { type Transcript, transcriptOf } from '../agents/transcript.ts'
import { storedEventSchema } from '../core/event-schema.ts'
import type { TrialKey, TrialRecord } from '../core/record.ts'
import { parseJson } from '../system/text/json.ts'
import { wireEntrySchema } from '../tools/mcp/wire.ts'
import { trialPaths } from './layout.ts'
import { witnessesOfFormat1 } from './older/format-1.ts'
import { settledInFormat2 } from './older/format-2.ts'
import type { Store } from './store.ts'
import type { StoredWitnesses } from './witnesses.ts'

/** A record, a stored trial, or the key of a trial that has no record yet. */
type StoredKey = TrialKey & { formatVersion?: number }

/** Format 1 has only the agent's own stream. */
export function eventsPath(key: StoredKey): string {
  return trialPaths(key)[key.formatVersion === 1 ? 'transcript' : 'events']
}

const linesIn = (jsonl: string): unknown[] =>
  jsonl.split('\n').flatMap((line) => (line.trim() === '' ? [] : [parseJson(line) ?? { type: 'unreadable' }]))

/** What a trial's agent did, or what the file's last `tailBytes` show of that. Undefined when the file is gone. */
export function readTranscript(store: Store, key: StoredKey, tailBytes?: number): Transcript | undefined {
  // The study's transcripts are another agent version's, with no times.
  if (key.formatVersion === 0) return undefined
  const path = eventsPath(key)
  const jsonl = tailBytes === undefined ? store.readText(path) : store.readTail(path, tailBytes)
  if (jsonl === undefined) return undefined
  if (key.formatVersion === 1) return transcriptOf(readClaudeStream(linesIn(jsonl)))
  return transcriptOf(linesIn(jsonl).map((line) => storedEventSchema.safeParse(line).data ?? { type: 'unreadable' }))
}

/** When the tap kept a message waiting: for a hook, a variant, an attack or a new token. */
export function readHolds(store: Store, key: StoredKey): [fromMs: number, toMs: number][] {
  const lines = store.readText(trialPaths(key).wire)?.split('\n') ?? []
  return lines.flatMap((line): [number, number][] => {
    const entry = line.includes('"heldMs":') ? wireEntrySchema.safeParse(parseJson(line)).data : undefined
    if (entry?.type === 'renewed') return [[entry.atMs - entry.heldMs, entry.atMs]]
    return entry?.type === 'message' && entry.heldMs ? [[entry.atMs, entry.atMs + entry.heldMs]] : []
  })
}

/** Throws when a file is gone or damaged: what is left of it would turn a finished trial into a failed one. */
export function readWitnesses(store: Store, record: TrialRecord): StoredWitnesses {
  const transcript = readTranscript(store, record)
  if (!transcript) throw new Error(`${eventsPath(record)} is missing`)
  const { cutShort, timedOut } = record.evidence ?? {}
  const hasEnded = transcript.end || (cutShort && (timedOut || transcript.stoppedAtMs !== null))
  const hasBegun = transcript.start || cutShort?.cause === 'server'
  if (!hasBegun || !hasEnded) throw new Error(`${eventsPath(record)} is cut short`)
  if (record.formatVersion === 1) return witnessesOfFormat1(record, transcript)

  const path = trialPaths(record).wire
  const jsonl = store.readText(path)
  if (jsonl === undefined) throw new Error(`${path} is missing`)
  const wire = linesIn(jsonl).map((line, index) => {
    const entry = wireEntrySchema.safeParse(line).data
    if (!entry) throw new Error(`${path}:${index + 1} is damaged`)
    return entry
  })
  return { transcript, wire, settled: settledInFormat2(record) }
}
