import type { AgentContext } from '../../core/agent.ts'

/** The CLI runs `/name` as a command, and puts in the file or the resource that `@name` names. */
const MAY_BE_EXPANDED = /^\s*\/|@/

/** Whether the user's messages go to the CLI as lines of JSON, and not as plain text. */
export function takesLines({ nextMessage, prompt }: Pick<AgentContext, 'nextMessage' | 'prompt'>): boolean {
  return nextMessage !== undefined || MAY_BE_EXPANDED.test(prompt)
}

/**
 * The content of a message that reaches the model as it is written. The CLI expands only the last block, and drops an
 * empty one. Its own switch, `client_composed`, would also take some of its usual reminders out of the model's input.
 */
export function verbatim(text: string): string | { type: 'text'; text: string }[] {
  return MAY_BE_EXPANDED.test(text) ? [text, ''].map((part) => ({ type: 'text', text: part })) : text
}
