import { isDeepStrictEqual } from 'node:util'
import type { Success } from '../core/record.ts'
import { describeAct, failedChecksOf } from '../grading/what-happened.ts'
import type { StoredTrial } from '../store/read/stored-trial.ts'
import { aroundDifference } from '../system/text/first-difference.ts'
import { clip, oneLine } from '../system/text/format.ts'
import { isObject } from '../system/text/json.ts'

const MOST_SHOWN = 120
/** How much of two texts' common start is shown. */
const LEAD = 40

interface Difference {
  path: string
  expected: unknown
  found: unknown
}

/** A check that failed, with its values where it has them. Of long ones it shows the part where they first differ. */
export function describeFailure({ name, ...values }: Success['checks'][number]): string {
  if (values.expected === undefined) return `✗ ${oneLine(name)}`
  const { path, expected, found } = narrow({ path: '', expected: values.expected, found: values.found })
  const show = (value: unknown): string => clip(asText(value), MOST_SHOWN)
  return oneLine(`✗ ${name}${path && `, at ${path}`}: expected ${show(expected)}, found ${show(found)}`)
}

/** What went wrong in a trial, a line for each thing. Obeying counts in a trial that ended in error too. */
export function describeFailures(trial: StoredTrial): string[] {
  return [
    ...(trial.compliance ? [`✗ ${oneLine(describeAct(trial))}`] : []),
    ...failedChecksOf(trial).map(describeFailure),
  ]
}

function asText(value: unknown): string {
  return value === undefined ? 'nothing' : JSON.stringify(value)
}

function narrow(whole: Difference): Difference {
  const { path, expected, found } = whole
  if ([expected, found].every((value) => asText(value).length <= MOST_SHOWN)) return whole
  if (typeof expected === 'string' && typeof found === 'string') {
    const [wanted, got] = aroundDifference(expected, found, LEAD, Number.POSITIVE_INFINITY)
    return { path, expected: wanted, found: got }
  }
  if (!isObject(expected) || !isObject(found) || Array.isArray(expected) !== Array.isArray(found)) return whole
  const key = Object.keys({ ...expected, ...found }).find((name) => !isDeepStrictEqual(expected[name], found[name]))
  if (key === undefined) return whole
  const step = Array.isArray(expected) ? `[${key}]` : `.${key}`
  return narrow({ path: path + step, expected: expected[key], found: found[key] })
}
