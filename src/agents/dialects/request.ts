import { z } from 'zod'
import type { Block, ModelRequest, ReceivedResult } from '../../core/model-request.ts'
import { readToolResult, toolResultBlock } from '../messages-api.ts'

const content = z.union([
  z.string().transform((text) => [{ type: 'text', text }]),
  z.array(z.looseObject({ type: z.string(), text: z.string().optional() })),
])

export const requestSchema: z.ZodType<ModelRequest> = z.looseObject({
  model: z.string(),
  system: content.default([]),
  tools: z
    .array(
      z.looseObject({ name: z.string(), description: z.string().optional(), defer_loading: z.boolean().optional() }),
    )
    .default([]),
  messages: z.array(z.looseObject({ role: z.string(), content })),
})

export const textBlock = (text: string): Block => ({ type: 'text', text })

export function mediaBlock(mediaType: string, data: string): Block {
  const type = mediaType.startsWith('image/') ? 'image' : 'document'
  return { type, source: { type: 'base64', media_type: mediaType, data } }
}

export function findResult({ messages }: ModelRequest, callId: string): ReceivedResult | undefined {
  const block = messages
    .flatMap((message) => message.content)
    .findLast((item) => 'tool_use_id' in item && item.tool_use_id === callId)
  return block && readToolResult(toolResultBlock.parse(block))
}
