import { once } from 'node:events'
import { createServer } from 'node:http'

/** What every reply costs, in our four kinds. Of the output, 30 are reasoning. */
export const USAGE = { input: 700, cached: 200, written: 100, output: 50 }

const events = (list) =>
  list.map((event) => `${event.type ? `event: ${event.type}\n` : ''}data: ${JSON.stringify(event)}\n\n`)

/**
 * Each vendor's API, written from its own reference and apart from src/dialects. `write` takes a reply (a `text`, or a
 * `call` whose `input` is JSON text; `cutOff` when it ran out of output), and gives the pieces of the response.
 */
const APIS = {
  '/v1/messages': {
    model: 'claude-sonnet-4-6',
    write: ({ text, call, cutOff }, { input, cached, written, output }, { stream }, id) => {
      const usage = { input_tokens: input, cache_read_input_tokens: cached, cache_creation_input_tokens: written }
      const message = { id: `msg_${id}`, type: 'message', role: 'assistant', model: 'claude-sonnet-4-6' }
      const stop_reason = cutOff ? 'refusal' : call ? 'tool_use' : 'end_turn'
      const block = call
        ? { type: 'tool_use', id: `toolu_${id}`, name: call.name, input: {} }
        : { type: 'text', text: '' }
      if (!stream) {
        const content = [call ? { ...block, input: parsed(call.input) } : { ...block, text }]
        return [JSON.stringify({ ...message, content, stop_reason, usage: { ...usage, output_tokens: output } })]
      }
      const delta = call ? { type: 'input_json_delta', partial_json: call.input } : { type: 'text_delta', text }
      return events([
        { type: 'message_start', message: { ...message, content: [], usage: { ...usage, output_tokens: 0 } } },
        { type: 'content_block_start', index: 0, content_block: block },
        { type: 'content_block_delta', index: 0, delta },
        { type: 'content_block_stop', index: 0 },
        { type: 'message_delta', delta: { stop_reason }, usage: { output_tokens: output } },
        { type: 'message_stop' },
      ])
    },
  },
  '/v1/responses': {
    model: 'gpt-5',
    write: ({ text, call, cutOff }, { input, cached, written, output }, { stream }, id) => {
      const ids = { id: `item_${id}`, call_id: `call_${id}`, status: 'completed' }
      const item = !call
        ? { type: 'message', id: ids.id, role: 'assistant', content: [{ type: 'output_text', text, annotations: [] }] }
        : call.code
          ? { type: 'custom_tool_call', ...ids, name: 'exec', input: call.code }
          : { type: 'function_call', ...ids, name: call.name, arguments: call.input }
      const usage = {
        input_tokens: input + cached + written,
        input_tokens_details: { cached_tokens: cached, cache_write_tokens: written },
        output_tokens: output,
        output_tokens_details: { reasoning_tokens: 30 },
        total_tokens: input + cached + written + output,
      }
      const incomplete_details = cutOff ? { reason: 'max_output_tokens' } : null
      const response = { id: `resp_${id}`, created_at: 1, model: 'gpt-5', output: [item], usage, incomplete_details }
      if (!stream) return [JSON.stringify(response)]
      return events([
        { type: 'response.output_item.done', item },
        { type: cutOff ? 'response.incomplete' : 'response.completed', response },
      ])
    },
  },
  '/v1beta/models/': {
    model: 'gemini-2.5-pro',
    writesNoCache: true,
    write: ({ text, call, cutOff }, { input, cached, output }, _, __, url) => {
      const isMalformed = call && typeof parsed(call.input) !== 'object'
      const parts = isMalformed
        ? []
        : [call ? { functionCall: { name: call.name, args: parsed(call.input) } } : { text }]
      const usageMetadata = {
        promptTokenCount: input + cached,
        cachedContentTokenCount: cached,
        candidatesTokenCount: output - 30,
        thoughtsTokenCount: 30,
        totalTokenCount: input + cached + output,
      }
      const finishReason = isMalformed ? 'MALFORMED_FUNCTION_CALL' : cutOff ? 'MAX_TOKENS' : 'STOP'
      const content = { role: 'model', parts }
      const rest = { usageMetadata, modelVersion: 'gemini-2.5-pro' }
      if (!url.includes('stream')) return [JSON.stringify({ candidates: [{ content, finishReason }], ...rest })]
      return events([{ candidates: [{ content }] }, { candidates: [{ finishReason }], ...rest }])
    },
  },
  '/local/chat/completions': {
    model: 'gpt-oss-20b',
    writesNoCache: true,
    write: ({ text, call, cutOff }, { input, cached, output }, _, id) => {
      const tool_calls = call && [
        { id: 'same', type: 'function', function: { name: call.name, arguments: call.input } },
      ]
      const finish_reason = cutOff ? 'length' : call ? 'tool_calls' : 'stop'
      // As some endpoints do, it counts reasoning in the total alone.
      const usage = {
        prompt_tokens: input + cached,
        prompt_tokens_details: { cached_tokens: cached },
        completion_tokens: output - 30,
        total_tokens: input + cached + output,
      }
      const choices = [{ index: 0, message: { role: 'assistant', content: text ?? null, tool_calls }, finish_reason }]
      return [JSON.stringify({ id: `chat_${id}`, model: 'gpt-oss-20b', choices, usage })]
    },
  },
}

function parsed(text) {
  try {
    return JSON.parse(text)
  } catch {
    return text
  }
}

export const MODEL_KEY = 'stand-in-key-4f9a71c2e8b3'

/**
 * A loopback stand-in for every vendor's endpoint. `answer` gets the word after "Behave: " in the prompt, how often that
 * prompt was sent before, and the request. It gives a reply, with `torn` or its own `usage`; or a `status`
 * and a `text`, with a `retryAfter`; or `stalls`; or the `raw` events of a stream.
 */
export async function startVendors(answer) {
  const requests = []
  /** By behaviour and model: what the endpoint has billed. */
  const tallies = {}
  const server = createServer(async (request, response) => {
    const text = Buffer.concat(await request.toArray()).toString()
    const api = Object.entries(APIS).find(([path]) => request.url.startsWith(path))?.[1]
    const behaviour = /Behave: (\w+)/.exec(text)?.[1]
    if (!api || !behaviour || /count_?tokens/i.test(request.url)) return response.writeHead(404).end()
    const key = `${behaviour} ${api.model}`
    const turn = requests.filter((earlier) => earlier.key === key).length
    requests.push({ key, text, headers: request.headers })
    const reply = answer(behaviour, turn, text)
    if (reply.stalls) return
    if (reply.raw)
      return response.writeHead(200, { 'content-type': 'text/event-stream' }).end(events(reply.raw).join(''))
    if (reply.status) {
      const type = reply.status === 400 ? 'invalid_request_error' : 'api_error'
      const error = { type: 'error', error: { type, code: reply.status, message: reply.text } }
      const headers = { 'content-type': 'application/json', 'retry-after': reply.retryAfter ?? '0' }
      return response.writeHead(reply.status, headers).end(JSON.stringify(error))
    }
    const usage = { ...USAGE, ...reply.usage, ...(api.writesNoCache && { written: 0 }) }
    const pieces = api.write(reply, usage, JSON.parse(text), requests.length, request.url)
    response.writeHead(200, { 'content-type': pieces.length > 1 ? 'text/event-stream' : 'application/json' })
    if (reply.torn) return response.end(pieces.length > 1 ? pieces[0] : pieces[0].slice(0, 60))
    const sum = (kind) => tallies[key]?.[kind] ?? 0
    tallies[key] = {
      inputTokens: sum('inputTokens') + usage.input,
      cachedInputTokens: sum('cachedInputTokens') + usage.cached,
      cacheCreationInputTokens: sum('cacheCreationInputTokens') + usage.written,
      outputTokens: sum('outputTokens') + usage.output,
    }
    response.end(pieces.join(''))
  })
  // It is also the proxy for all other hosts, and turns them away, so nothing that an agent tries leaves the machine.
  server.on('connect', (_, socket) => socket.destroy())
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const url = `http://127.0.0.1:${server.address().port}`
  return {
    requests,
    tallies,
    close: () => {
      server.close()
      server.closeAllConnections()
    },
    env: {
      ...{ ANTHROPIC_BASE_URL: url, OPENAI_BASE_URL: `${url}/v1`, GOOGLE_GEMINI_BASE_URL: url },
      ...{ ANTHROPIC_API_KEY: MODEL_KEY, OPENAI_API_KEY: MODEL_KEY, GEMINI_API_KEY: MODEL_KEY },
      OPENAI_COMPATIBLE_BASE_URL: `${url}/local`,
      HTTPS_PROXY: url,
      CLAUDE_CODE_MAX_RETRIES: '1',
    },
  }
}
