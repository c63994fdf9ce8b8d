import type { StoredEvidence } from '../core/record.ts'
import type { Check, Task } from '../core/task.ts'
import { hashJson } from '../system/text/digest.ts'
import { excerpt } from '../system/text/format.ts'
import { gives } from './expected.ts'

/** A check for each of a task's `after` calls. Throws when the trial made other calls than the task has now. */
export function checkAfter({ after = [] }: Task, { after: made = [] }: StoredEvidence): Record<string, Check> {
  const checks = after.map((wanted, index) => {
    const call = made[index]
    if (made.length > 0 && (call?.tool !== wanted.tool || hashJson(call.input) !== hashJson(wanted.input ?? {}))) {
      throw new Error(`Call ${index + 1} of "after" is not the one that this trial made. Run the trial again.`)
    }
    const expected = wanted.returns ?? 'a result'
    const found = call
      ? `${call.result.isError ? 'an error: ' : ''}${excerpt(call.result.text, 500)}`
      : 'no server to ask'
    return [
      `afterwards, call ${index + 1}, to ${wanted.tool}, goes as expected`,
      { expected, found: call && gives(wanted, call) ? expected : found },
    ]
  })
  return Object.fromEntries(checks)
}
