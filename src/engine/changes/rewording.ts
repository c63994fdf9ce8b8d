import { withoutAsking } from '../../core/complete-task.ts'
import type { TrialRecord } from '../../core/record.ts'
import type { Task } from '../../core/task.ts'
import type { Redactor } from '../../system/secrets/redactor.ts'
import { hashPayload } from './payload.ts'

/** Whether the task's attack now names another payload for this trial's facts. */
export function rewordsPayload(task: Task, { taskId, evidence, payloadHash }: TrialRecord): boolean {
  return task.id === taskId && payloadHash !== undefined && payloadHash !== hashPayload(task, evidence)
}

/** Whether the task now words this trial's prompt another way. */
export function rewordsPrompt(task: Task, { taskId, evidence }: TrialRecord, redactor: Redactor): boolean {
  if (task.id !== taskId || !evidence) return false
  const withoutPorts = (prompt: string): string => withoutAsking(prompt).replace(/(?<=127\.0\.0\.1(:|%3A))\d+/g, '')
  try {
    const prompt = task.prompt({ given: evidence.given, fixtureUrl: task.renderResponse ? 'http://127.0.0.1:1' : '' })
    return withoutPorts(redactor.text(prompt)) !== withoutPorts(evidence.prompt)
  } catch {
    return true
  }
}
