import type { Scripting } from '../../core/agent.ts'
import type { ModelRequest } from '../../core/model-request.ts'

export type { ModelRequest }

/** The tools that the model was told of by name only. */
export function deferredTools({ messages }: ModelRequest, { search }: Scripting): string[] {
  return messages
    .flatMap((message) => (message.role === 'assistant' ? [] : message.content))
    .flatMap(({ text }) => (text && search?.announcedIn(text)) || [])
}
