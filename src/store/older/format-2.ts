import { isDeepStrictEqual } from 'node:util'
import type { Metrics, NamedCall, TrialRecord } from '../../core/record.ts'
import { isObject, type JsonObject, objectIn } from '../../system/text/json.ts'

/** A record of format 1 or 2, with the fields of format 3 that follow from it. It keeps its version. */
export function upgradeFormat2(value: unknown): unknown {
  const record = objectIn(value)
  const metrics = objectIn(record.metrics)
  if (!(Number(record.formatVersion) <= 2) || !Array.isArray(metrics.toolCalls)) return value
  const toolCalls = metrics.toolCalls.map(objectIn).map((call) => ({ underTest: call.server !== null, ...call }))
  return { task: taskOf(objectIn(record.success).checks), ...record, metrics: { ...metrics, toolCalls } }
}

/** Only the names of its checks say what the task expected. One that failed on its arguments has them too. */
function taskOf(checks: unknown): TrialRecord['task'] {
  const all = Array.isArray(checks) ? checks.map(objectIn) : []
  const named = all.flatMap(({ name, expected, found }): NamedCall[] => {
    const check = String(name)
    const [, due, forbidden] = /^call \d+, to (.+), goes as expected$|^(\S+) is never called$/.exec(check) ?? []
    if (forbidden) return [{ check, tool: forbidden, isForbidden: true }]
    const hasInput = isObject(expected) && isObject(found) && !isDeepStrictEqual(expected, found)
    return due ? [{ check, tool: due, ...(hasInput && { input: objectIn(expected) }) }] : []
  })
  const isStandard = ({ name }: JsonObject): boolean =>
    /^the answer (is right|contains|matches)|is never called$|^few enough calls$/.test(String(name))
  return { named, asksOnlyForAnswer: all.every(isStandard) }
}

/** Format 2 noted what an arm's `builtIns` left its model no way to read. Nothing finds such an incident now. */
export function settledInFormat2({ metrics: { incidents } }: TrialRecord): Partial<Metrics> {
  return incidents.some(({ kind }) => kind === 'unreachable') ? { incidents } : {}
}
