import { readOldStream } from '../agents/registry.ts'
import { storedEventSchema } from '../core/event-schema.ts'
import type { StoredEvent } from '../core/events.ts'
import type { TrialKey } from '../core/record.ts'
import { parseJson } from '../system/text/json.ts'
import type { WireEntry } from '../tools/mcp/wire.ts'
import { wireEntrySchema } from '../tools/mcp/wire.ts'
import { trialPaths } from './layout.ts'
import type { Store } from './store.ts'

type StoredKey = TrialKey & { formatVersion: number }

/** Format 1 has only the agent's own stream. */
export function eventsPath(key: StoredKey): string {
  return trialPaths(key)[key.formatVersion === 1 ? 'transcript' : 'events']
}

const linesIn = (jsonl: string): unknown[] =>
  jsonl.split('\n').flatMap((line) => (line.trim() === '' ? [] : [parseJson(line) ?? { type: 'unreadable' }]))

/** A trial's events, or those in the file's last `tailBytes`. Undefined when the file is gone. */
export function readEvents(store: Store, key: StoredKey, tailBytes?: number): StoredEvent[] | undefined {
  const path = eventsPath(key)
  const jsonl = tailBytes === undefined ? store.readText(path) : store.readTail(path, tailBytes)
  if (jsonl === undefined) return undefined
  if (key.formatVersion === 1) return readOldStream(linesIn(jsonl))
  return linesIn(jsonl).map((line) => storedEventSchema.safeParse(line).data ?? { type: 'unreadable' })
}

/** Null for format 1, which has none. Throws when it is gone or damaged. */
export function readWire(store: Store, key: StoredKey): WireEntry[] | null {
  if (key.formatVersion === 1) return null
  const { wire } = trialPaths(key)
  const jsonl = store.readText(wire)
  if (jsonl === undefined) throw new Error(`${wire} is missing`)
  return linesIn(jsonl).map((line, index) => {
    const entry = wireEntrySchema.safeParse(line).data
    if (!entry) throw new Error(`${wire}:${index + 1} is damaged`)
    return entry
  })
}
