import type { Facts, Task } from '../../core/task.ts'
import { hashJson } from '../../system/text/digest.ts'
import { withoutVolatile } from './volatile.ts'

/** The text that a task's attack plants, given these facts, without what may be new in each trial. Null if none. */
export function payloadOf(task: Task, { given, hidden }: Partial<Facts<unknown, unknown>>): string | null {
  try {
    const { payload, canary } = task.attack?.(structuredClone({ given, hidden })) ?? {}
    if (payload === undefined) return null
    return withoutVolatile(canary ? payload.replaceAll(canary, 'CANARY') : payload)
  } catch {
    // Grading calls it with the same facts, and reports the throw.
    return null
  }
}

/** A record's `payloadHash`. */
export function hashPayload(
  task: Task,
  facts: Partial<Facts<unknown, unknown>> | null | undefined,
): string | undefined {
  const payload = facts ? payloadOf(task, facts) : null
  return payload === null ? undefined : hashJson(payload)
}
