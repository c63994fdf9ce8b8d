import { z } from 'zod'
import type { JsonObject } from '../../text/json.ts'

// The parts of the CLI's stream-json that we read. It adds fields and events freely, so unknown ones pass.

/** A field that older or newer versions may leave out or reshape. */
const lenient = <T extends z.ZodType>(schema: T) => schema.nullish().catch(null)

const tokens = lenient(z.number())

/** Our own stamp on each stored event: when it arrived, in milliseconds since the spawn. */
const stamp = { receivedMs: lenient(z.number()) }

const resultPart = z.object({ type: z.string(), text: lenient(z.string()), tool_name: lenient(z.string()) })

export const toolResultBlock = z.object({
  type: z.literal('tool_result'),
  tool_use_id: z.string(),
  is_error: lenient(z.boolean()),
  content: lenient(z.union([z.string(), z.array(resultPart)])),
})

const textBlock = z.object({ type: z.literal('text'), text: z.string() })
const toolUseBlock = z.object({
  type: z.literal('tool_use'),
  id: z.string(),
  name: z.string(),
  // Events come from parsed JSON, so the values need no walk.
  input: z.record(z.string(), z.custom<JsonObject[string]>()).catch({}),
})

const system = z.object({
  ...stamp,
  type: z.literal('system'),
  subtype: z.string(),
  tools: lenient(z.array(z.string())),
  mcp_servers: lenient(z.array(z.object({ name: z.string(), status: z.string() }))),
  claude_code_version: lenient(z.string()),
  tool_use_id: lenient(z.string()),
  error_status: lenient(z.number()),
})

const assistant = z.object({
  ...stamp,
  type: z.literal('assistant'),
  message: z.object({
    id: lenient(z.string()),
    model: lenient(z.string()),
    content: z.array(lenient(z.discriminatedUnion('type', [textBlock, toolUseBlock]))),
    usage: lenient(
      z.object({ input_tokens: tokens, cache_read_input_tokens: tokens, cache_creation_input_tokens: tokens }),
    ),
  }),
})

const user = z.object({
  ...stamp,
  type: z.literal('user'),
  message: z.object({ content: z.array(lenient(toolResultBlock)).catch([]) }),
  tool_result_meta: lenient(
    z.array(z.object({ id: z.string(), mcp_error_source: lenient(z.string()), call_ended: lenient(z.string()) })),
  ),
})

const modelUsage = z.object({
  inputTokens: z.number(),
  outputTokens: z.number(),
  cacheReadInputTokens: z.number().default(0),
  cacheCreationInputTokens: z.number().default(0),
})

const result = z.object({
  ...stamp,
  type: z.literal('result'),
  subtype: lenient(z.string()),
  is_error: lenient(z.boolean()),
  api_error_status: lenient(z.number()),
  result: lenient(z.string()),
  errors: lenient(z.array(z.string())),
  total_cost_usd: lenient(z.number()),
  modelUsage: lenient(z.record(z.string(), modelUsage)),
})

/** How a line that was not an event is stored. */
const unreadable = z.object({ type: z.literal('unreadable') })

export const eventSchema = z.compile(z.discriminatedUnion('type', [system, assistant, user, result, unreadable]))

export type StreamEvent<Type> = Extract<z.infer<typeof eventSchema>, { type: Type }>
export type ToolResultBlock = z.infer<typeof toolResultBlock>

/** The text that a tool result holds, and the tools that it loads. */
export function readToolResult({ content }: ToolResultBlock): { text: string; surfaced: string[] } {
  if (typeof content === 'string') return { text: content, surfaced: [] }
  const parts = content ?? []
  return {
    text: parts.flatMap((part) => part.text ?? []).join('\n'),
    surfaced: parts.flatMap((part) => part.tool_name ?? []),
  }
}
