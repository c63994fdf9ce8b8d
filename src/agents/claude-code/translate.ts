import type { AgentEvent, CallEvent, EndEvent, ResultEvent, ToolRef } from '../../core/events.ts'
import type { JsonObject } from '../../system/text/json.ts'
import { kindOf } from '../dialects/errors.ts'
import { ApiFailure, endOn } from '../dialects/failures.ts'
import { readToolResult } from '../messages-api.ts'
import { LOG_IN } from './credentials.ts'
import type { StreamLine } from './stream-schema.ts'
import { streamLineSchema } from './stream-schema.ts'
import { PLUGIN, SKILL, TOOL_SEARCH } from './tool-names.ts'

/** The CLI cuts a tool's description, and a server's instructions, to this many characters. */
const LONGEST_TEXT = 4096

/** Endings that the CLI reports as errors of the API, though the model is what failed. */
const MODEL_FAILURES = ['refusal', 'max_output_tokens', 'malformed_tool_use_exhausted']

/** Turns the CLI's stream into neutral events, a line at a time. */
export class Translator {
  readonly #findTool: (name: string) => ToolRef
  readonly #replies = new Set<unknown>()
  readonly #denied = new Set<unknown>()

  readonly #skillCalls = new Set<string>()
  /** The results of those, until the instructions follow on a line of their own. */
  readonly #launched: ResultEvent[] = []
  /** In the order of a request's. */
  #tools: string[] = []

  /** The start of the reply that is coming. */
  #opening: StreamLine<'stream_event'>['event']['message']

  constructor(findTool: (name: string) => ToolRef) {
    this.#findTool = (name) => ({ ...findTool(name), name })
  }

  translate(value: unknown): AgentEvent[] {
    const line = streamLineSchema.safeParse(value).data
    if (!line) return []
    if (line.type === 'unreadable') return [{ type: 'unreadable' }]
    const atMs = line.receivedMs ?? undefined
    const overdue = line.type === 'assistant' || line.type === 'result' ? this.#launched.splice(0) : []
    return [...overdue, ...this.#read(line)].map((event) => ({ ...event, atMs }))
  }

  #read(line: StreamLine<'system' | 'stream_event' | 'assistant' | 'user' | 'result'>): AgentEvent[] {
    if (line.type === 'stream_event') return this.#readPiece(line)
    if (line.type === 'system') return this.#readSystem(line)
    if (line.type === 'assistant') return this.#readReply(line)
    return line.type === 'user' ? this.#readResults(line) : [readEnd(line, this.#tools)]
  }

  #readSystem(line: StreamLine<'system'>): AgentEvent[] {
    if (line.subtype === 'permission_denied') this.#denied.add(line.tool_use_id)
    if (line.subtype === 'api_retry')
      return [
        {
          type: 'retry',
          reason: `HTTP ${line.error_status ?? 'connection error'}`,
          waitMs: line.retry_delay_ms ?? undefined,
        },
      ]
    if (line.subtype !== 'init') return []
    this.#tools = line.tools ?? []
    return [
      {
        type: 'start',
        version: line.claude_code_version ?? undefined,
        tools: (line.tools ?? []).map(this.#findTool),
        unconnected: (line.mcp_servers ?? []).filter(({ status }) => status !== 'connected').map(({ name }) => name),
        passesOn: { instructions: LONGEST_TEXT, descriptions: LONGEST_TEXT },
      },
    ]
  }

  /** The usage of a reply that never ended, which is paid for all the same. */
  flush(): AgentEvent[] {
    return this.#closeReply(null)
  }

  #readPiece({ event }: StreamLine<'stream_event'>): AgentEvent[] {
    const events = this.#closeReply(event.usage)
    this.#opening = event.message
    return events
  }

  #closeReply(last: StreamLine<'stream_event'>['event']['usage']): AgentEvent[] {
    if (!this.#opening) return []
    const { model, usage } = this.#opening
    this.#opening = null
    // The last piece repeats some counts, and gateways fill in there what they did not know at first.
    const count = (kind: Exclude<keyof typeof usage, 'cache_creation'>): number =>
      Math.max(usage[kind] ?? 0, last?.[kind] ?? 0)
    const forAnHour = [usage, last].map((one) => one?.cache_creation?.ephemeral_1h_input_tokens ?? 0)
    return [
      {
        type: 'usage',
        model,
        provider: 'anthropic',
        inputTokens: count('input_tokens'),
        outputTokens: count('output_tokens'),
        cachedInputTokens: count('cache_read_input_tokens'),
        cacheCreationInputTokens: count('cache_creation_input_tokens'),
        hourCacheTokens: Math.max(...forAnHour) || undefined,
      },
    ]
  }

  #readReply({ message }: StreamLine<'assistant'>): AgentEvent[] {
    // The CLI words API errors as replies from this model.
    if (message.model === '<synthetic>') return []
    const events: AgentEvent[] = []
    // The CLI sends each content block of a reply on a line of its own, so count by message id.
    if (!this.#replies.has(message.id)) {
      const context = Object.values(message.usage ?? {}).reduce<number>((sum, count) => sum + (count ?? 0), 0)
      events.push({ type: 'reply', contextTokens: context || undefined })
      if (message.id) this.#replies.add(message.id)
    }
    for (const block of message.content) {
      if (block?.type === 'text') events.push({ type: 'message', text: block.text })
      if (block?.type !== 'tool_use') continue
      const { id, name, input } = block
      const skill = name === SKILL ? String(input.skill).replace(new RegExp(`^/?(${PLUGIN}:)?`), '') : undefined
      if (skill !== undefined) this.#skillCalls.add(id)
      const search = name === TOOL_SEARCH ? readSearch(input) : undefined
      events.push({ type: 'call', id, ...this.#findTool(name), input, search, skill })
    }
    return events
  }

  #readResults({ message }: StreamLine<'user'>): AgentEvent[] {
    return message.content.flatMap((block) => {
      if (!block) return []
      if (block.type === 'text') {
        const launch = this.#launched.shift()
        return launch ? { ...launch, text: `${launch.text}\n${block.text}` } : []
      }
      const { text, surfaced, isError } = readToolResult(block)
      const id = block.tool_use_id
      const refused = isError && (this.#denied.has(id) || text.startsWith('<tool_use_error>'))
      const result: ResultEvent = { type: 'result', id, text, isError, refused, surfaced: surfaced.map(this.#findTool) }
      if (isError || !this.#skillCalls.has(id)) return result
      this.#launched.push(result)
      return []
    })
  }
}

function readSearch(input: JsonObject): CallEvent['search'] {
  const query = typeof input.query === 'string' ? input.query : ''
  const names = /^\s*select:(.*)/is.exec(query)?.[1]?.split(',') ?? []
  return { query, names: names.map((name) => name.trim()).filter(Boolean) }
}

function readEnd(line: StreamLine<'result'>, tools: string[]): EndEvent {
  const perModel = Object.values(line.modelUsage ?? {})
  const total = (kind: Exclude<keyof (typeof perModel)[number], 'costBasis'>): number =>
    perModel.reduce((sum, usage) => sum + usage[kind], 0)
  return {
    ...readOutcome(line, tools),
    usage:
      perModel.length === 0
        ? undefined
        : {
            inputTokens: total('inputTokens'),
            outputTokens: total('outputTokens'),
            cachedInputTokens: total('cacheReadInputTokens'),
            cacheCreationInputTokens: total('cacheCreationInputTokens'),
          },
    // The CLI prices a model that it does not know as if it were one of its own.
    costUsd: perModel.some(({ costBasis }) => costBasis === 'unknown') ? undefined : (line.total_cost_usd ?? undefined),
    models: Object.keys(line.modelUsage ?? {}).sort(),
  }
}

function readOutcome(line: StreamLine<'result'>, tools: string[]): EndEvent {
  const status = line.api_error_status ?? null
  const said = line.result ?? line.errors?.join('\n') ?? line.subtype ?? ''
  const text = `${status ? `HTTP ${status}: ` : ''}${said}`
  if (line.subtype?.startsWith('error_max_')) return { type: 'end', outcome: 'budget', text }
  // An API error ends with the subtype "success", so only is_error can be trusted.
  if (!line.is_error && !line.subtype?.startsWith('error')) return { type: 'end', outcome: 'finished' }
  const reasons = [line.stop_reason, line.terminal_reason, line.api_error, line.api_error_code]
  if (MODEL_FAILURES.some((reason) => reasons.includes(reason))) return { type: 'end', outcome: 'model-failed', text }

  // The CLI rewords many errors, and keeps their codes beside its own words.
  const kind = kindOf(status, [said, ...reasons.slice(1)].join(' '))
  // A request holds only the tools that are not deferred, so with a search their places are unknown.
  const request = { tools: tools.includes(TOOL_SEARCH) ? [] : tools.map((name) => ({ name })) }
  const end = endOn(new ApiFailure(status, said, { request }), 'ANTHROPIC_BASE_URL', kind)
  return kind === 'key' ? { ...end, fatal: `The model refused the credentials. ${LOG_IN}` } : end
}
