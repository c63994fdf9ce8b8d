import { isDeepStrictEqual } from 'node:util'
import type { TrialRecord } from '../core/record.ts'

export interface Change {
  /** Such as `success.pass` or `metrics.inputTokens`. */
  field: string
  before: unknown
  after: unknown
}

export function describeChange({ field, before, after }: Change, joint: string): string {
  const isShort = [before, after].every((value) => typeof value !== 'object' || value === null)
  if (!isShort) return field
  const rounded = [before, after].map((value) =>
    typeof value === 'number' && !Number.isInteger(value) ? Number(value.toPrecision(6)) : value,
  )
  const [from, to] = rounded[0] === rounded[1] ? [before, after] : rounded
  return `${field} ${JSON.stringify(from)} ${joint} ${JSON.stringify(to)}`
}

/** Where a record and a fresh grade of it differ, once that is stored as JSON too. */
export function findChanges(record: TrialRecord, regraded: TrialRecord): Change[] {
  const changes = (['success', 'metrics', 'discovery'] as const).flatMap((part) => {
    if (JSON.stringify(record[part]) === JSON.stringify(regraded[part])) return []
    const stored = new Map(Object.entries(record[part]))
    return Object.entries(JSON.parse(JSON.stringify(regraded[part]))).map(([name, after]) => ({
      field: `${part}.${name}`,
      before: stored.get(name) ?? null,
      after,
    }))
  })
  return [...changes, { field: 'cause', before: record.cause, after: regraded.cause }].filter(
    ({ before, after }) => !isDeepStrictEqual(before, after),
  )
}
