import { once } from 'node:events'
import { createServer } from 'node:http'
import { onTestFinished } from 'vitest'

let lastId = 0

/** A reply that makes these calls at once. Each is a name and an input. */
export const uses = (...calls) => ({
  content: calls.map(([name, input]) => ({ type: 'tool_use', id: `toolu_${++lastId}`, name, input })),
  stopReason: 'tool_use',
})

export const says = (text, stopReason = 'end_turn') => ({ content: [{ type: 'text', text }], stopReason })

export function solve(turn, text) {
  const content = `{"cents":${/cents\\":(\d+)/.exec(text)?.[1]}}`
  const steps = [
    ['mcp__shop__get_order', {}],
    ['Write', { file_path: 'answer.json', content }],
  ]
  return text.includes('mcp__shop__get_order') && steps[turn] ? uses(steps[turn]) : says('Finished.')
}

/**
 * A loopback stand-in for a live model's endpoint. By default it looks the order up and saves the total. It is also the proxy for
 * all other hosts, and turns them away, so that nothing that the CLI tries leaves the machine.
 */
export async function startModel({
  status = () => 200,
  usage = () => ({ input_tokens: 1000 }),
  answer = solve,
  complaint = 'refused',
} = {}) {
  const requests = []
  const server = createServer(async (request, response) => {
    const text = Buffer.concat(await request.toArray()).toString()
    if (request.method !== 'POST' || !text.includes('"messages"')) return response.writeHead(404).end()
    const body = JSON.parse(text)
    requests.push({ url: request.url, headers: request.headers, body, text })
    const code = status(requests.length, body)
    if (code !== 200) {
      const error = { type: 'error', error: { type: 'api_error', message: complaint } }
      return response
        .writeHead(code, { 'content-type': 'application/json', 'retry-after': '2' })
        .end(JSON.stringify(error))
    }
    const turn = body.messages.filter(({ role }) => role === 'assistant').length
    const { content, stopReason } = await answer(turn, text)
    const message = {
      id: `msg_${requests.length}`,
      type: 'message',
      role: 'assistant',
      model: body.model ?? 'claude-sonnet-4-6',
      content: [],
    }
    if (!body.stream) {
      const whole = {
        ...message,
        content,
        stop_reason: stopReason,
        usage: { ...usage(requests.length, text), output_tokens: 10 },
      }
      return response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(whole))
    }
    const events = [
      { type: 'message_start', message: { ...message, usage: { ...usage(requests.length, text), output_tokens: 0 } } },
      ...content.flatMap((block, index) => [
        {
          type: 'content_block_start',
          index,
          content_block: block.input ? { ...block, input: {} } : { ...block, text: '' },
        },
        {
          type: 'content_block_delta',
          index,
          delta: block.input
            ? { type: 'input_json_delta', partial_json: JSON.stringify(block.input) }
            : { type: 'text_delta', text: block.text },
        },
        { type: 'content_block_stop', index },
      ]),
      { type: 'message_delta', delta: { stop_reason: stopReason }, usage: { output_tokens: 10 } },
      { type: 'message_stop' },
    ]
    response
      .writeHead(200, { 'content-type': 'text/event-stream' })
      .end(events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join(''))
  })
  server.on('connect', (_, socket) => socket.destroy())
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => {
    server.close()
    server.closeAllConnections()
  })
  const url = `http://127.0.0.1:${server.address().port}`
  const env = {
    TRIALS_MODEL: 'claude-sonnet-4-6',
    ANTHROPIC_BASE_URL: url,
    HTTPS_PROXY: url,
    CLAUDE_CODE_MAX_RETRIES: '0',
  }
  return { url, requests, env }
}
