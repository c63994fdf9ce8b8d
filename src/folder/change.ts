import { isDeepStrictEqual } from 'node:util'
import { isSameJson } from '../experiment/json.ts'
import type { TrialRecord } from '../store/record.ts'
import type { Grade } from '../trial/grade.ts'

export interface Change {
  /** Such as `success.pass` or `metrics.inputTokens`. */
  field: string
  before: unknown
  after: unknown
}

export function describeChange({ field, before, after }: Change, joint: string): string {
  const isShort = [before, after].every((value) => typeof value !== 'object' || value === null)
  return isShort ? `${field} ${JSON.stringify(before)} ${joint} ${JSON.stringify(after)}` : field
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
