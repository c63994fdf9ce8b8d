import { z } from 'zod'
import type { Scripting } from '../agents/agent.ts'
import type { ReceivedResult } from '../agents/messages-api.ts'
import { readToolResult, toolResultBlock } from '../agents/messages-api.ts'

const content = z.union([
  z.string().transform((text) => [{ type: 'text', text }]),
  z.array(z.looseObject({ type: z.string(), text: z.string().optional() })),
])

/** A request to the Messages API. Unknown fields are kept, since parity compares them too. */
export const requestSchema = z.looseObject({
  model: z.string(),
  system: content.default([]),
  tools: z
    .array(
      z.looseObject({ name: z.string(), description: z.string().optional(), defer_loading: z.boolean().optional() }),
    )
    .default([]),
  messages: z.array(z.looseObject({ role: z.string(), content })),
})

export type ModelRequest = z.infer<typeof requestSchema>

/** The tools that the model was told of by name only. */
export function deferredTools({ messages }: ModelRequest, { search }: Scripting): string[] {
  return messages
    .flatMap((message) => (message.role === 'assistant' ? [] : message.content))
    .flatMap(({ text }) => (text && search?.announcedIn(text)) || [])
}

export function findResult({ messages }: ModelRequest, callId: string): ReceivedResult | undefined {
  const block = messages
    .flatMap((message) => message.content)
    .find((item) => 'tool_use_id' in item && item.tool_use_id === callId)
  return block && readToolResult(toolResultBlock.parse(block))
}
