import type { Usage } from '../../core/events.ts'
import type { JsonObject } from '../../system/text/json.ts'
import { objectIn } from '../../system/text/json.ts'
import type { ModelReply, RelayedDialect, Reply, ScriptedReply } from './dialect.ts'
import { countIn, objectsIn, readEvents, textIn, usageOf, writeEvents } from './dialect.ts'
import { readRequest, readToolUse, TOOL_SEARCH } from './openai-request.ts'

export const openaiResponses: RelayedDialect = {
  routeOf: (path) => (path.endsWith('/responses') ? 'converse' : undefined),
  readRequest,
  writeReply,
  writeCount: (tokens) => ({ input_tokens: tokens }),
  readReply,
}

function writeReply(scripted: ScriptedReply): string {
  const { request, turn, inputTokens, outputTokens } = scripted
  const usage = { input_tokens: inputTokens, output_tokens: outputTokens, total_tokens: inputTokens + outputTokens }
  return writeEvents([
    ...scripted.blocks.map((block) => ({ type: 'response.output_item.done', item: writeItem(block, request) })),
    { type: 'response.completed', response: { id: `resp_${turn}`, model: request.model, usage } },
  ])
}

/** Only a tool that was offered gets its namespace. Codex would run any other too, where a model could not name it. */
function writeItem(reply: Reply, request: ScriptedReply['request']): object {
  if (reply.type === 'text')
    return { type: 'message', role: 'assistant', content: [{ type: 'output_text', text: reply.text }] }
  const { id: call_id, input } = reply
  const tool = request.tools.find(({ name }) => name === reply.name)
  if (tool?.type === TOOL_SEARCH) return { type: 'tool_search_call', call_id, execution: 'client', arguments: input }
  const namespace = textIn(tool?.namespace)
  const call = { call_id, namespace, name: reply.name.slice(namespace ? namespace.length + 2 : 0) }
  return tool?.type === 'custom'
    ? { type: 'custom_tool_call', ...call, input: input.input }
    : { type: 'function_call', ...call, arguments: JSON.stringify(input) }
}

function readReply(body: string): ModelReply {
  const isStream = !body.trimStart().startsWith('{')
  const events: JsonObject[] = isStream
    ? readEvents(body)
    : [{ type: 'response.completed', response: JSON.parse(body) }]
  const last = events.findLast(({ type }) => /^(error|response\.(completed|incomplete|failed))$/.test(String(type)))
  if (!last) throw new Error('The stream ended before the reply did.')
  const response = objectIn(last.response)
  if (last.type === 'error' || last.type === 'response.failed') throw new Error(JSON.stringify(response.error ?? last))

  const items = events.filter(({ type }) => type === 'response.output_item.done').map(({ item }) => objectIn(item))
  const refusal = items.flatMap(({ content }) => objectsIn(content)).find(({ type }) => type === 'refusal')
  const incomplete =
    last.type === 'response.incomplete' && (objectIn(response.incomplete_details).reason ?? 'incomplete')
  return {
    model: textIn(response.model),
    blocks: items.flatMap(readBlocks),
    usage: response.usage ? readUsage(objectIn(response.usage)) : undefined,
    cutOff: textIn(incomplete) ?? (refusal && `refusal: ${refusal.refusal}`),
  }
}

function readBlocks(item: JsonObject): Reply[] {
  const use = readToolUse(item)
  if (use) return [use]
  const parts = item.type === 'message' ? objectsIn(item.content) : []
  return parts.flatMap(({ text }) => (typeof text === 'string' && text !== '' ? { type: 'text', text } : []))
}

/** OpenAI's input includes what the cache read and wrote. Its output includes reasoning. */
function readUsage(usage: JsonObject): Usage {
  const details = objectIn(usage.input_tokens_details)
  const [read, written] = [countIn(details.cached_tokens), countIn(details.cache_write_tokens)]
  return usageOf(countIn(usage.input_tokens), countIn(usage.output_tokens), read, written)
}
