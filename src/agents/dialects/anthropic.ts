import { objectIn } from '../../system/text/json.ts'
import type { Dialect, Reply, ScriptedReply } from './dialect.ts'
import { writeEvents } from './dialect.ts'
import { requestSchema } from './request.ts'

const ROUTES: Record<string, 'converse' | 'count'> = {
  '/v1/messages': 'converse',
  // Claude Code asks this to decide on deferral in the automatic modes, and on cutting a long result short.
  '/v1/messages/count_tokens': 'count',
}

export const anthropicMessages: Dialect = {
  routeOf: (path) => ROUTES[path],
  readRequest: (body) => requestSchema.parse({ model: '', ...objectIn(body) }),
  writeReply,
  writeCount: (tokens) => ({ input_tokens: tokens }),
}

function blockEvents(block: Reply, index: number): Record<string, unknown>[] {
  const isText = block.type === 'text'
  const delta = isText
    ? { type: 'text_delta', text: block.text }
    : { type: 'input_json_delta', partial_json: JSON.stringify(block.input) }
  return [
    { type: 'content_block_start', index, content_block: isText ? { ...block, text: '' } : { ...block, input: {} } },
    { type: 'content_block_delta', index, delta },
    { type: 'content_block_stop', index },
  ]
}

function writeReply({ blocks, turn, request, inputTokens, outputTokens }: ScriptedReply): string | object {
  const message = { id: `msg_${turn}`, type: 'message', role: 'assistant', model: request.model, content: [] }
  const usage = { input_tokens: inputTokens, output_tokens: outputTokens }
  const stop_reason = blocks.some(({ type }) => type === 'tool_use') ? 'tool_use' : 'end_turn'
  if (request.stream !== true) return { ...message, content: blocks, stop_reason, usage }
  return writeEvents([
    { type: 'message_start', message: { ...message, usage: { ...usage, output_tokens: 0 } } },
    ...blocks.flatMap(blockEvents),
    { type: 'message_delta', delta: { stop_reason }, usage: { output_tokens: outputTokens } },
    { type: 'message_stop' },
  ])
}
