import type { Usage } from '../../core/events.ts'
import type { Block, ModelRequest } from '../../core/model-request.ts'
import type { JsonObject } from '../../system/text/json.ts'
import { objectIn } from '../../system/text/json.ts'
import type { ModelReply, RelayedDialect, Reply, ScriptedReply, ToolUse } from './dialect.ts'
import { countIn, objectsIn, readEvents, textIn, usageOf } from './dialect.ts'
import { mediaBlock, textBlock } from './request.ts'

export const googleGenerateContent: RelayedDialect = {
  routeOf: (path) => {
    if (path.endsWith(':streamGenerateContent')) return 'converse'
    return path.endsWith(':countTokens') ? 'count' : undefined
  },
  readRequest,
  writeReply,
  writeCount: (tokens) => ({ totalTokens: tokens }),
  readReply,
}

function readRequest(body: unknown, path: string): ModelRequest {
  const { systemInstruction, tools, contents, ...parameters } = objectIn(body)
  return {
    ...parameters,
    model: /\/models\/(.+):/.exec(path)?.[1] ?? '',
    system: readParts(objectIn(systemInstruction).parts),
    tools: objectsIn(tools)
      .flatMap(({ functionDeclarations }) => objectsIn(functionDeclarations))
      .map(({ name, description, parametersJsonSchema, parameters: older, ...rest }) => ({
        ...rest,
        name: String(name),
        description: textIn(description),
        input_schema: parametersJsonSchema ?? older,
      })),
    messages: objectsIn(contents).map(({ role, parts }) => ({
      role: role === 'model' ? 'assistant' : 'user',
      content: readParts(parts),
    })),
  }
}

/** An image in a result follows it as a part of its own, or is among the result's parts. */
function readParts(parts: unknown): Block[] {
  const blocks: Block[] = []
  for (const part of objectsIn(parts)) {
    const block = readPart(part)
    const result = blocks.at(-1)?.content
    if (block) (part.inlineData && Array.isArray(result) ? result : blocks).push(block)
  }
  return blocks
}

function readPart({ text, inlineData, functionCall, functionResponse }: JsonObject): Block | undefined {
  if (functionCall) return { ...readToolUse(objectIn(functionCall)) }
  if (inlineData) return mediaBlock(String(objectIn(inlineData).mimeType), String(objectIn(inlineData).data))
  if (!functionResponse) return typeof text === 'string' ? textBlock(text) : undefined
  const { id, response, parts } = objectIn(functionResponse)
  const { output, error } = objectIn(response)
  const content = [textBlock(textIn(error ?? output) ?? JSON.stringify(response ?? {})), ...readParts(parts)]
  return { type: 'tool_result', tool_use_id: textIn(id) ?? '', is_error: error !== undefined, content }
}

/** Most of Google's models give a call no id. */
function readToolUse({ id, name, args }: JsonObject): ToolUse {
  return { type: 'tool_use', id: textIn(id) ?? '', name: String(name), input: objectIn(args) }
}

function writeReply({ blocks, inputTokens, outputTokens }: ScriptedReply): string {
  const parts = blocks.map((block) =>
    block.type === 'text'
      ? { text: block.text }
      : { functionCall: { id: block.id, name: block.name, args: block.input } },
  )
  return `data: ${JSON.stringify({
    candidates: [{ content: { role: 'model', parts }, finishReason: 'STOP' }],
    usageMetadata: {
      promptTokenCount: inputTokens,
      candidatesTokenCount: outputTokens,
      totalTokenCount: inputTokens + outputTokens,
    },
  })}\n\n`
}

function readReply(body: string): ModelReply {
  const chunks = body.trimStart().startsWith('{') ? [objectIn(JSON.parse(body))] : readEvents(body)
  const latest = (objects: JsonObject[], key: string): unknown => objects.findLast((one) => one[key])?.[key]
  if (latest(chunks, 'error')) throw new Error(JSON.stringify(latest(chunks, 'error')))
  const candidates = chunks.flatMap((chunk) => objectsIn(chunk.candidates).slice(0, 1))
  const reason = textIn(latest(candidates, 'finishReason') ?? objectIn(latest(chunks, 'promptFeedback')).blockReason)
  if (!reason) throw new Error('The stream ended before the reply did.')

  const blocks: Reply[] = []
  for (const { text, thought, functionCall } of candidates.flatMap(({ content }) =>
    objectsIn(objectIn(content).parts),
  )) {
    const last = blocks.at(-1)
    if (functionCall) blocks.push(readToolUse(objectIn(functionCall)))
    if (thought || typeof text !== 'string' || text === '') continue
    if (last?.type === 'text') last.text += text
    else blocks.push({ type: 'text', text })
  }
  const usage = latest(chunks, 'usageMetadata')
  return {
    model: textIn(latest(chunks, 'modelVersion')),
    blocks,
    usage: usage ? readUsage(objectIn(usage)) : undefined,
    cutOff: reason === 'STOP' ? undefined : reason,
  }
}

/** Google's prompt includes what the cache served. Its reasoning is apart from the output, and billed as output. */
function readUsage(usage: JsonObject): Usage {
  const output = countIn(usage.candidatesTokenCount) + countIn(usage.thoughtsTokenCount)
  return usageOf(countIn(usage.promptTokenCount), output, countIn(usage.cachedContentTokenCount), 0)
}
