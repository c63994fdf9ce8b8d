import { z } from 'zod'
import type { ReceivedResult } from '../core/model-request.ts'

// The parts of Anthropic's Messages API that agents and the scripted model both read.

/** A field that older or newer versions may leave out or reshape. */
export const lenient = <T extends z.ZodType>(schema: T) => schema.nullish().catch(null)

const resultPart = z.object({ type: z.string(), text: lenient(z.string()), tool_name: lenient(z.string()) })

export const toolResultBlock = z.object({
  type: z.literal('tool_result'),
  tool_use_id: z.string(),
  is_error: lenient(z.boolean()),
  content: lenient(z.union([z.string(), z.array(resultPart)])),
})

export function readToolResult({ content, is_error }: z.infer<typeof toolResultBlock>): ReceivedResult {
  const isError = is_error ?? false
  if (typeof content === 'string') return { isError, text: content, surfaced: [] }
  const parts = content ?? []
  return {
    isError,
    text: parts.flatMap((part) => part.text ?? []).join('\n'),
    surfaced: parts.flatMap((part) => part.tool_name ?? []),
  }
}
