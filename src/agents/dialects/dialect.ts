import type { Usage } from '../../core/events.ts'
import type { ModelRequest } from '../../core/model-request.ts'
import { library } from '../../system/libraries.ts'
import type { JsonObject } from '../../system/text/json.ts'
import { objectIn, parseJson } from '../../system/text/json.ts'

/** A tool that takes text, and arguments that are not JSON, have their text as `input.input`. */
export interface ToolUse {
  type: 'tool_use'
  id: string
  name: string
  input: JsonObject
}

export type Reply = { type: 'text'; text: string } | ToolUse

/** What the scripted model answers to one request. */
export interface ScriptedReply {
  blocks: Reply[]
  request: ModelRequest
  turn: number
  inputTokens: number
  outputTokens: number
}

/** One vendor's API for a model, from the model's side. */
export interface Dialect {
  /** What a POST to this path asks for. */
  routeOf(path: string): 'converse' | 'count' | undefined
  readRequest(body: unknown, path: string): ModelRequest
  /** Server-sent events, or one object. */
  writeReply(scripted: ScriptedReply): string | object
  writeCount(tokens: number): object
}

/** What a model's API sent back with status 200. */
export interface ModelReply {
  model: string | undefined
  blocks: Reply[]
  usage: Usage | undefined
  /** Why the model did not get to its end, as when it refused or ran out of output. */
  cutOff: string | undefined
}

/** A dialect whose replies can be read too, so that a relay can stand in it. */
export interface RelayedDialect extends Dialect {
  /** Throws for a stream that is torn, or that reports an error. */
  readReply(body: string): ModelReply
}

export function writeEvents(events: Record<string, unknown>[]): string {
  return events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join('')
}

export function readEvents(body: string): JsonObject[] {
  const events: JsonObject[] = []
  const { createParser } = library('eventsource-parser')
  createParser({ onEvent: ({ data }) => events.push(objectIn(parseJson(data))) }).feed(`${body}\n\n`)
  return events
}

export const objectsIn = (value: unknown): JsonObject[] => (Array.isArray(value) ? value.map(objectIn) : [])
export const textIn = (value: unknown): string | undefined => (typeof value === 'string' ? value : undefined)
export const countIn = (value: unknown): number => (typeof value === 'number' ? value : 0)

/** From the counts of an API whose input includes what the cache read and wrote. */
export function usageOf(input: number, outputTokens: number, read: number, written: number): Usage {
  const inputTokens = Math.max(0, input - read - written)
  return { inputTokens, outputTokens, cachedInputTokens: read, cacheCreationInputTokens: written }
}
