import { z } from 'zod'
import { readToolResult, toolResultBlock } from '../agents/claude-code/events.ts'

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
export function deferredTools({ messages }: ModelRequest): string[] {
  return messages
    .flatMap((message) => (message.role === 'assistant' ? [] : message.content))
    .flatMap(({ text }) =>
      text?.includes('deferred tools are now available') ? (text.match(/^mcp__\S+$/gm) ?? []) : [],
    )
}

export interface ReceivedResult {
  isError: boolean
  text: string
  surfaced: string[]
}

/** The result of a call, without the reminders that the CLI appends to it. */
export function findResult({ messages }: ModelRequest, callId: string): ReceivedResult | undefined {
  const block = messages
    .flatMap((message) => message.content)
    .find((item) => 'tool_use_id' in item && item.tool_use_id === callId)
  if (!block) return undefined
  const result = toolResultBlock.parse(block)
  const { text, surfaced } = readToolResult(result)
  const reminders = /(\n{0,2}<system-reminder>\n(?:(?!<system-reminder>).)*?<\/system-reminder>\n?)+$/s
  return { isError: result.is_error ?? false, text: text.replace(reminders, ''), surfaced }
}
