import type { JsonObject } from '../text/json.ts'

export type Reply = { type: 'text'; text: string } | { type: 'tool_use'; id: string; name: string; input: JsonObject }

/** One reply as the server-sent events of the Messages API. */
export function streamReply(
  reply: Reply,
  turn: number,
  model: string,
  inputTokens: number,
  outputTokens: number,
): string {
  const isText = reply.type === 'text'
  const message = { id: `msg_${turn}`, type: 'message', role: 'assistant', model, content: [] }
  return [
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
    .map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`)
    .join('')
}

/** The same reply, for a request that asked for no stream. */
export function wholeReply(...[reply, turn, model, inputTokens, outputTokens]: Parameters<typeof streamReply>): object {
  return {
    id: `msg_${turn}`,
    type: 'message',
    role: 'assistant',
    model,
    content: [reply],
    stop_reason: reply.type === 'text' ? 'end_turn' : 'tool_use',
    usage: { input_tokens: inputTokens, output_tokens: outputTokens },
  }
}
