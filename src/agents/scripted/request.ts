import type { Scripting } from '../../core/agent.ts'
import type { ModelRequest } from '../../core/model-request.ts'

export type { ModelRequest }

/** The tools that the model was told of by name only. */
export function deferredTools({ messages }: ModelRequest, { search }: Scripting): string[] {
  return messages
    .flatMap((message) => (message.role === 'assistant' ? [] : message.content))
    .flatMap(({ text }) => (text && search?.announcedIn(text)) || [])
}

/** The text that the user's side has added since the model's last reply, but for results. */
export function latestText({ messages }: ModelRequest, { unwrap = (text) => text }: Scripting): string {
  return messages
    .slice(messages.findLastIndex(({ role }) => role === 'assistant') + 1)
    .flatMap(({ role, content }) => (role === 'user' ? content : []))
    .flatMap(({ text }) => (text && unwrap(text)) || [])
    .join('\n')
}
