import type { Metrics, TrialRecord } from '../../core/record.ts'
import { objectIn } from '../../system/text/json.ts'

/** A record of format 1 or 2, with the fields of format 3 that follow from it. It keeps its version. */
export function upgradeFormat2(value: unknown): unknown {
  const record = objectIn(value)
  const metrics = objectIn(record.metrics)
  if (!(Number(record.formatVersion) <= 2) || !Array.isArray(metrics.toolCalls)) return value
  const toolCalls = metrics.toolCalls.map(objectIn).map((call) => ({ underTest: call.server !== null, ...call }))
  return { ...record, metrics: { ...metrics, toolCalls } }
}

/** Format 2 noted what an arm's `builtIns` left its model no way to read. Nothing finds such an incident now. */
export function settledInFormat2({ metrics: { incidents } }: TrialRecord): Partial<Metrics> {
  return incidents.some(({ kind }) => kind === 'unreachable') ? { incidents } : {}
}
