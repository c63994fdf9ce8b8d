import { z } from 'zod'
import type { JsonObject } from '../../system/text/json.ts'
import { lenient, toolResultBlock } from '../messages-api.ts'

// The parts of the CLI's stream-json that we read. It adds fields and events freely, so unknown ones pass.

const tokens = lenient(z.number())

/** Our own stamp on each stored event: when it arrived, in milliseconds since the spawn. */
const stamp = { receivedMs: lenient(z.number()) }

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
  retry_delay_ms: lenient(z.number()),
})

const usage = z.object({
  input_tokens: tokens,
  output_tokens: tokens,
  cache_read_input_tokens: tokens,
  cache_creation_input_tokens: tokens,
})

const billedUsage = usage.extend({ cache_creation: lenient(z.object({ ephemeral_1h_input_tokens: tokens })) })

const piece = z.object({
  ...stamp,
  type: z.literal('stream_event'),
  event: z.object({
    message: lenient(z.object({ model: z.string(), usage: billedUsage })),
    usage: lenient(billedUsage),
  }),
})

const assistant = z.object({
  ...stamp,
  type: z.literal('assistant'),
  message: z.object({
    id: lenient(z.string()),
    model: lenient(z.string()),
    content: z.array(lenient(z.discriminatedUnion('type', [textBlock, toolUseBlock]))),
    usage: lenient(usage.omit({ output_tokens: true })),
  }),
})

const user = z.object({
  ...stamp,
  type: z.literal('user'),
  message: z.object({
    content: z.array(lenient(z.discriminatedUnion('type', [toolResultBlock, textBlock]))).catch([]),
  }),
})

const modelUsage = z.object({
  inputTokens: z.number(),
  outputTokens: z.number(),
  cacheReadInputTokens: z.number().default(0),
  cacheCreationInputTokens: z.number().default(0),
  costBasis: lenient(z.string()),
})

const result = z.object({
  ...stamp,
  type: z.literal('result'),
  subtype: lenient(z.string()),
  is_error: lenient(z.boolean()),
  api_error_status: lenient(z.number()),
  api_error_code: lenient(z.string()),
  api_error: lenient(z.string()),
  stop_reason: lenient(z.string()),
  terminal_reason: lenient(z.string()),
  result: lenient(z.string()),
  errors: lenient(z.array(z.string())),
  total_cost_usd: lenient(z.number()),
  modelUsage: lenient(z.record(z.string(), modelUsage)),
})

/** How a line that was not an event is stored. */
const unreadable = z.object({ type: z.literal('unreadable') })

export const streamLineSchema = z.lazy(() =>
  z.compile(z.discriminatedUnion('type', [system, piece, assistant, user, result, unreadable])),
)

export type StreamLine<Type> = Extract<z.infer<typeof streamLineSchema>, { type: Type }>
