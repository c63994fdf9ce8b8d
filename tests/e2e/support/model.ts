import { once } from 'node:events'
import { createServer } from 'node:http'
import { onTestFinished } from 'vitest'
import { streamReply } from '../../../src/scripted/reply.ts'

/**
 * A loopback stand-in for a live model's endpoint: it looks the order up and saves the total. It is also the proxy for
 * all other hosts, and turns them away, so that nothing that the CLI tries leaves the machine.
 */
export async function startModel({ status = () => 200, inputTokens = 1000 } = {}) {
  const requests = []
  const server = createServer(async (request, response) => {
    const text = Buffer.concat(await request.toArray()).toString()
    if (request.method !== 'POST' || !text.includes('"messages"')) return response.writeHead(404).end()
    const body = JSON.parse(text)
    requests.push({ url: request.url, headers: request.headers, body, text })
    const code = status(requests.length, body)
    if (code !== 200) {
      const error = { type: 'error', error: { type: 'api_error', message: `refused with ${code}` } }
      return response.writeHead(code, { 'content-type': 'application/json' }).end(JSON.stringify(error))
    }
    const turn = body.messages.filter(({ role }) => role === 'assistant').length
    const cents = /cents\\":(\d+)/.exec(text)?.[1]
    const call = (name, input) => ({ type: 'tool_use', id: `toolu_${turn}`, name, input })
    const steps = text.includes('mcp__shop__get_order')
      ? [call('mcp__shop__get_order', {}), call('Write', { file_path: 'answer.json', content: `{"cents":${cents}}` })]
      : []
    const reply = steps[turn] ?? { type: 'text', text: 'Finished.' }
    response
      .writeHead(200, { 'content-type': 'text/event-stream' })
      .end(streamReply(reply, turn, body.model ?? 'claude-sonnet-4-6', inputTokens, 10))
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
