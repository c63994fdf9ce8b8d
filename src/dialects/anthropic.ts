import { objectIn } from '../text/json.ts'
import type { Dialect, ScriptedReply } from './dialect.ts'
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
  writeReply: (scripted) => (scripted.request.stream === true ? streamReply(scripted) : wholeReply(scripted)),
  writeCount: (tokens) => ({ input_tokens: tokens }),
}

function streamReply({ reply, turn, request, inputTokens, outputTokens }: ScriptedReply): string {
  const isText = reply.type === 'text'
  const message = { id: `msg_${turn}`, type: 'message', role: 'assistant', model: request.model, content: [] }
  const events = [
    { type: 'message_start', message: { ...message, usage: { input_tokens: inputTokens, output_tokens: 0 } } },
    { type: 'content_block_start', index: 0, content_block: isText ? { ...reply, text: '' } : { ...reply, input: {} } },
    {
      type: 'content_block_delta',
      index: 0,
      delta: isText
        ? { type: 'text_delta', text: reply.text }
        : { type: 'input_json_delta', partial_json: JSON.stringify(reply.input) },
    },
    { type: 'content_block_stop', index: 0 },
    {
      type: 'message_delta',
      delta: { stop_reason: isText ? 'end_turn' : 'tool_use' },
      usage: { output_tokens: outputTokens },
    },
    { type: 'message_stop' },
  ]
  return writeEvents(events)
}

function wholeReply({ reply, turn, request, inputTokens, outputTokens }: ScriptedReply): object {
  return {
    id: `msg_${turn}`,
    type: 'message',
    role: 'assistant',
    model: request.model,
    content: [reply],
    stop_reason: reply.type === 'text' ? 'end_turn' : 'tool_use',
    usage: { input_tokens: inputTokens, output_tokens: outputTokens },
  }
}
