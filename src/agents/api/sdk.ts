import type { JsonObject } from '../../system/text/json.ts'
import type { Peer } from '../peers.ts'

// The parts of the AI SDK that the loop uses. It is an optional peer, so nothing here imports its types.

export const SDK: Peer = { name: 'ai', since: '6.0.0', spec: 'ai@6' }

/** A language model of the AI SDK, such as `anthropic('claude-sonnet-4-6')`. */
export interface SdkModel {
  readonly specificationVersion: string
  readonly provider: string
  readonly modelId: string
  readonly supportedUrls?: unknown
  doGenerate(options: never): PromiseLike<{ content: { type: string; toolCallId?: string }[] }>
}

export interface SdkMessage {
  role: string
  content: unknown
  providerOptions?: JsonObject
}

export interface SdkCall {
  type: 'tool-call'
  toolCallId: string
  toolName: string
  input: unknown
  invalid?: boolean
}

export interface SdkUsage {
  inputTokens?: number
  outputTokens?: number
  inputTokenDetails: { cacheReadTokens?: number; cacheWriteTokens?: number }
  raw?: JsonObject
}

export interface SdkReply {
  content: (SdkCall | { type: 'text'; text: string } | { type: 'reasoning' })[]
  finishReason: string
  rawFinishReason?: string
  usage: SdkUsage
  response: { modelId: string; messages: SdkMessage[] }
}

export interface Sdk {
  jsonSchema(schema: unknown): unknown
  generateText(request: {
    model: SdkModel
    system: string
    messages: SdkMessage[]
    tools: Record<
      string,
      { description?: string; inputSchema: unknown; strict?: boolean; providerOptions?: JsonObject }
    >
    maxOutputTokens: number | undefined
    temperature?: number
    seed?: number
    maxRetries: number
    providerOptions: JsonObject
    abortSignal: AbortSignal
  }): Promise<SdkReply>
}

export type CreateProvider = (settings: {
  name?: string
  baseURL: string
  apiKey: string | undefined
  fetch: typeof fetch
}) => (model: string) => SdkModel
