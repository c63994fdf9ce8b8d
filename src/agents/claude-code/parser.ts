import { parseJson } from '../../text/json.ts'
import type { Call, End, Transcript } from '../transcript.ts'
import { eventSchema, readToolResult, type StreamEvent } from './events.ts'
import { isServerTool, shortToolName, TOOL_SEARCH } from './tool-names.ts'

/** Builds a transcript from the CLI's events, one at a time. */
export class TranscriptParser {
  readonly transcript: Transcript = {
    start: null,
    steps: [],
    end: null,
    turns: 0,
    contextPeak: null,
    retrying: null,
    unreadableLines: 0,
  }
  readonly #replies = new Set<unknown>()
  readonly #openCalls = new Map<string, Call>()
  readonly #denied = new Set<unknown>()

  add(value: unknown): void {
    const event = eventSchema.safeParse(value).data
    if (event?.type === 'system') this.#addSystem(event)
    else if (event?.type === 'assistant') this.#addReply(event)
    else if (event?.type === 'user') this.#addResults(event)
    else if (event?.type === 'result') this.transcript.end ??= readEnd(event)
    else if (event?.type === 'unreadable') this.transcript.unreadableLines++
  }

  #addSystem(event: StreamEvent<'system'>): void {
    if (event.subtype === 'permission_denied') this.#denied.add(event.tool_use_id)
    if (event.subtype === 'api_retry') this.transcript.retrying = `HTTP ${event.error_status ?? 'connection error'}`
    if (event.subtype !== 'init') return
    this.transcript.start ??= {
      atMs: event.receivedMs ?? null,
      version: event.claude_code_version ?? null,
      tools: event.tools ?? [],
      servers: event.mcp_servers ?? [],
    }
  }

  #addReply({ message, receivedMs }: StreamEvent<'assistant'>): void {
    // The CLI words API errors as replies from this model.
    if (message.model === '<synthetic>') return
    const { transcript } = this
    // The CLI sends each content block of a reply as an event of its own, so count by message id.
    transcript.turns = this.#replies.add(message.id ?? message).size
    transcript.retrying = null
    const context = Object.values(message.usage ?? {}).reduce<number>((sum, count) => sum + (count ?? 0), 0)
    if (context > (transcript.contextPeak ?? 0)) transcript.contextPeak = context

    const when = { turn: transcript.turns, atMs: receivedMs ?? null }
    for (const block of message.content) {
      if (block?.type === 'text') transcript.steps.push({ kind: 'message', text: block.text, ...when })
      if (block?.type !== 'tool_use') continue
      const { id, name, input } = block
      const source = isServerTool(name) ? 'server' : name === TOOL_SEARCH ? 'search' : 'built-in'
      const overlapped = this.#openCalls.size > 0
      const call: Call = {
        kind: 'call',
        id,
        name,
        tool: shortToolName(name),
        source,
        input,
        ...when,
        overlapped,
        result: null,
      }
      this.#openCalls.set(id, call)
      transcript.steps.push(call)
    }
  }

  #addResults(event: StreamEvent<'user'>): void {
    for (const block of event.message.content) {
      const call = block && this.#openCalls.get(block.tool_use_id)
      if (!block || !call) continue
      this.#openCalls.delete(call.id)
      const meta = event.tool_result_meta?.find(({ id }) => id === call.id)
      const { text, surfaced } = readToolResult(block)
      const isError = block.is_error ?? false
      call.result = {
        atMs: event.receivedMs ?? null,
        isError,
        text,
        surfaced,
        failedInTransit: isError && call.source === 'server' && failedInTransit(text, meta?.mcp_error_source),
        refused: isError && (this.#denied.has(call.id) || text.startsWith('<tool_use_error>')),
      }
    }
  }
}

function failedInTransit(text: string, source: string | null | undefined): boolean {
  // The CLI files an HTTP error status with the tools' own errors. Only its wording tells them apart.
  if (text.startsWith('Error POSTing to endpoint')) return true
  if (source) return source === 'downstream_unreachable' || source === 'user_auth'
  // Versions that name no source.
  return /^(MCP error -3200[01]|Streamable HTTP error|MCP server ".*" (is not connected|tool .* timed out))/.test(text)
}

function readEnd(event: StreamEvent<'result'>): End {
  const perModel = Object.values(event.modelUsage ?? {})
  const total = (kind: keyof (typeof perModel)[number]): number => perModel.reduce((sum, usage) => sum + usage[kind], 0)
  // An API error ends with the subtype "success", so only is_error can be trusted.
  const failed = event.is_error || event.subtype?.startsWith('error')
  const status = event.api_error_status ? `HTTP ${event.api_error_status}: ` : ''
  return {
    atMs: event.receivedMs ?? null,
    outcome: event.subtype?.startsWith('error_max_') ? 'limit' : failed ? 'error' : 'finished',
    text: status + (event.result ?? event.errors?.join('\n') ?? event.subtype ?? ''),
    usage:
      perModel.length === 0
        ? null
        : {
            inputTokens: total('inputTokens'),
            outputTokens: total('outputTokens'),
            cachedInputTokens: total('cacheReadInputTokens'),
            cacheCreationInputTokens: total('cacheCreationInputTokens'),
          },
    costUsd: event.total_cost_usd ?? null,
    models: Object.keys(event.modelUsage ?? {}).sort(),
  }
}

/** Reads a stored transcript. */
export function parseTranscript(jsonl: string): Transcript {
  const parser = new TranscriptParser()
  for (const line of jsonl.split('\n')) {
    if (line.trim() !== '') parser.add(parseJson(line) ?? { type: 'unreadable' })
  }
  return parser.transcript
}
