import type { Usage } from '../../core/events.ts'
import { describeError } from '../../system/errors.ts'
import type { JsonObject } from '../../system/text/json.ts'
import { isObject } from '../../system/text/json.ts'
import { countIn, textIn, usageOf } from '../dialects/dialect.ts'
import { ApiFailure } from '../dialects/failures.ts'
import type { Sdk, SdkCall, SdkMessage, SdkModel, SdkReply, SdkUsage } from './sdk.ts'
import type { LoopTool, Output } from './tool.ts'

export interface Question {
  system: string
  messages: SdkMessage[]
  tools: Map<string, LoopTool>
  maxOutputTokens: number | undefined
  replySchema?: JsonObject
  sampling?: { temperature?: number; seed?: number }
}

/** Anthropic caches only up to a mark, and the one on the tools serves other trials too. The others cache by themselves. */
const CACHED = { anthropic: { cacheControl: { type: 'ephemeral' } } }

/** One request. The SDK runs no tool and tries nothing again. */
export async function ask(
  sdk: Sdk,
  model: SdkModel,
  { system, messages, tools, maxOutputTokens, replySchema, sampling }: Question,
  signal: AbortSignal,
): Promise<SdkReply | ApiFailure> {
  // Left to itself, OpenAI's API makes every argument a required one.
  const strict = model.provider.endsWith('.responses') ? false : undefined
  const offered = [...tools].map(([name, { description, inputSchema }], index) => [
    name,
    {
      description,
      strict,
      inputSchema: sdk.jsonSchema(inputSchema),
      ...(index === tools.size - 1 && { providerOptions: CACHED }),
    },
  ])
  try {
    return await sdk.generateText({
      model: withDistinctIds(model, replySchema),
      ...sampling,
      system,
      maxOutputTokens,
      maxRetries: 0,
      abortSignal: signal,
      tools: Object.fromEntries(offered),
      messages: messages.map((one) => (one === messages.at(-1) ? { ...one, providerOptions: CACHED } : one)),
      providerOptions: { openai: { store: false } },
    })
  } catch (error) {
    const { statusCode, responseBody, responseHeaders, requestBodyValues } = isObject(error) ? error : {}
    const status = typeof statusCode === 'number' ? statusCode : null
    const text = (status !== 200 && textIn(responseBody)) || describeError(error)
    return new ApiFailure(status, text, { headers: new Headers(Object(responseHeaders)), request: requestBodyValues })
  }
}

/** Some endpoints give each call of a reply the same id, and the SDK would then take them all for the first. */
function withDistinctIds(model: SdkModel, schema: JsonObject | undefined): SdkModel {
  const { specificationVersion, provider, modelId } = model
  const doGenerate: SdkModel['doGenerate'] = async (options) => {
    // The SDK's own `output` would throw away a reply that does not fit, and its tokens with it.
    const reply = await model.doGenerate(
      schema ? Object.assign(options, { responseFormat: { type: 'json', schema } }) : options,
    )
    const calls = reply.content.filter(({ type }) => type === 'tool-call')
    const content = reply.content.map((part, index) =>
      calls.includes(part) && calls.find(({ toolCallId }) => toolCallId === part.toolCallId) !== part
        ? { ...part, toolCallId: `${part.toolCallId}_${index}` }
        : part,
    )
    return { ...reply, content }
  }
  return { specificationVersion, provider, modelId, doGenerate, supportedUrls: {} }
}

/** The SDK's input includes the cache. Undefined when the endpoint reports none. */
export function readUsage({ inputTokens, outputTokens = 0, inputTokenDetails, raw }: SdkUsage): Usage | undefined {
  if (inputTokens === undefined) return undefined
  const { cacheReadTokens = 0, cacheWriteTokens = 0 } = inputTokenDetails
  // Some compatible endpoints count reasoning in the total alone.
  const output = Math.max(outputTokens, countIn(raw?.total_tokens) - inputTokens)
  return usageOf(inputTokens, output, cacheReadTokens, cacheWriteTokens)
}

/** OpenAI's older API, which compatible endpoints speak, has no image in a result. The SDK would send it as text. */
const SHOWS_IMAGES = /anthropic|bedrock|^google|\.responses$/

/** The part of a message that shows the model a tool's output. */
export function resultPart({ toolCallId, toolName }: SdkCall, output: Output, model: SdkModel): object {
  const { text, images = [], isError } = output
  const part = { type: 'tool-result', toolCallId, toolName }
  if (images.length > 0 && !isError && SHOWS_IMAGES.test(model.provider)) {
    const value = [...(text ? [{ type: 'text', text }] : []), ...images.map((one) => ({ type: 'image-data', ...one }))]
    return { ...part, output: { type: 'content', value } }
  }
  const value = [text, ...images.map(() => '[An image cannot be shown.]')].join('\n')
  return { ...part, output: { type: isError ? 'error-text' : 'text', value } }
}
