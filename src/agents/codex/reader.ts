import { isDeepStrictEqual } from 'node:util'
import { min } from 'd3-array'
import type { AgentContext } from '../../core/agent.ts'
import type { AgentEvent, CallEvent, ToolRef } from '../../core/events.ts'
import { WHOLE } from '../../core/events.ts'
import type { ModelRequest, ReceivedResult } from '../../core/model-request.ts'
import { UsageError } from '../../system/errors.ts'
import type { JsonObject } from '../../system/text/json.ts'
import { APPLY_PATCH } from '../built-ins.ts'
import type { ToolUse } from '../dialects/dialect.ts'
import { TOOL_SEARCH } from '../dialects/openai-request.ts'
import { findResult } from '../dialects/request.ts'
import type { CliReader, Step } from '../relayed-cli.ts'
import { createToolFinder, nameForModel } from '../tool-names.ts'
import { canWrite } from './config.ts'
import type { Item } from './items.ts'
import { readItem } from './items.ts'
import { hasFailed, runningCell, withoutHeader } from './output.ts'
import { Thread } from './thread.ts'
import { declaredIn, deferredServers, EXEC, RESOURCE_TOOLS, toolName, WAIT } from './tool-names.ts'

const CALLS_A_TOOL = new RegExp(`tools\\.(mcp__\\w+|${[APPLY_PATCH, ...RESOURCE_TOOLS].join('|')})\\(`)
/** How Codex words a call that it never made. */
const TURNED_DOWN =
  /^(unsupported (custom tool )?call|err: |failed to parse|patch rejected|apply_patch verification failed)/

const isScript = ({ name }: ToolUse): boolean => name === EXEC || name === WAIT
const sourceOf = ({ name, input }: ToolUse): string => (name === EXEC ? String(input.input) : '')

/** Codex's output has the calls that were made. The requests have the scripts that made them, and what those printed. */
export class CodexReader implements CliReader {
  readonly talk: Thread
  readonly #context: AgentContext
  readonly #findTool: (name: string) => ToolRef
  /** Those that have no `result` event yet. */
  readonly #items = new Map<string, Item>()
  readonly #announced = new Set<string>()

  constructor(context: AgentContext) {
    this.talk = new Thread(context)
    this.#context = context
    this.#findTool = createToolFinder({ toolName }, context.servers)
  }

  read(line: JsonObject, atMs: number): { error: string | null } | undefined {
    const item = readItem(line, atMs)
    if (item) this.#items.set(item.id, { ...item, startedAtMs: this.#items.get(item.id)?.startedAtMs ?? atMs })
    return this.talk.read(line)
  }

  open(request: ModelRequest): AgentEvent[] {
    if (canWrite(this.#context) && !request.tools.some(({ name }) => name === EXEC || name === APPLY_PATCH)) {
      throw new UsageError(
        `Codex does not know the model "${request.model}", and so gives it no tool that saves files.\nGive the arm builtIns: [], or use the agent "api".`,
      )
    }
    const deferred = deferredServers(request)
    // The rest of the instructions comes with each tool that is looked up.
    const instructions = min(deferred, ({ line }) => line.length) ?? WHOLE
    return [
      { type: 'start', passesOn: { instructions, descriptions: WHOLE, schemas: 4000 } },
      { type: 'deferral', deferred: deferred.length > 0 },
    ]
  }

  hasTold(step: Step): boolean {
    const shown = step.uses.map((use) => ({ use, text: shownFor(use, step)?.text ?? '' }))
    const expected = shown.filter(({ use, text }) =>
      isScript(use)
        ? CALLS_A_TOOL.test(sourceOf(use)) &&
          !/is not a function|SyntaxError|patch rejected|verification failed/.test(text)
        : CALLS_A_TOOL.test(`tools.${use.name}(`) && !TURNED_DOWN.test(withoutHeader(text)),
    )
    const items = [...this.#items.values()]
    const isRunning = shown.some(({ text }) => runningCell(text))
    return items.length >= expected.length && (isRunning || items.every(({ end }) => end))
  }

  account(step: Step): AgentEvent[] {
    const free = new Set(this.#items.values())
    const direct = step.uses.filter((use) => !isScript(use)).flatMap((use) => this.#accountDirect(use, step, free))
    const scripts = step.uses.filter(isScript)
    const printed = step.next && scripts.map((use) => withoutHeader(shownFor(use, step)?.text ?? '')).join('\n')
    const script = scripts.map(sourceOf).join('\n') || undefined
    const events = [
      ...direct,
      ...scripts.flatMap((use) => this.#accountScript(use, step, free.size > 0)),
      ...[...free].flatMap((item) => this.#accountItem(item, shownOf(item, printed), script)),
    ]
    return events.sort((x, y) => (x.atMs ?? 0) - (y.atMs ?? 0))
  }

  #accountDirect(use: ToolUse, step: Step, free: Set<Item>): AgentEvent[] {
    const named = [...free].filter((item) => nameForModel({ toolName }, item) === use.name)
    const shown = shownFor(use, step)
    const text = withoutHeader(shown?.text ?? '')
    const refused = TURNED_DOWN.test(text)
    const item = named.find(({ input }) => isDeepStrictEqual(input, use.input)) ?? (refused ? undefined : named[0])
    if (item) {
      free.delete(item)
      return this.#accountItem({ ...item, input: use.input }, shown && text, undefined)
    }
    const search = use.name === TOOL_SEARCH ? { query: String(use.input.query), names: [] } : undefined
    return this.#unlisted(
      use,
      step,
      { ...this.#findTool(use.name), name: use.name, search },
      shown && { ...shown, text, refused },
    )
  }

  /** A script is a call of its own only where it looks tools up, or no call came of it. */
  #accountScript(use: ToolUse, step: Step, hasCalled: boolean): AgentEvent[] {
    const [source, shown] = [sourceOf(use), shownFor(use, step)]
    const text = withoutHeader(shown?.text ?? '')
    const isError = hasFailed(shown?.text ?? '')
    const absent = /^Script error:\nTypeError: tools\.(\S+) is not a function/m.exec(text)?.[1]
    const turnedDown = absent ?? (/^Script error:\npatch rejected/m.test(text) ? APPLY_PATCH : undefined)
    if (isError && turnedDown) {
      const call = { ...this.#findTool(turnedDown), name: turnedDown }
      return this.#unlisted(use, step, call, { text, isError, refused: true, surfaced: [] })
    }
    const search = source.includes('ALL_TOOLS')
      ? { query: source, names: source.match(/(?<=["'`])mcp__\w+__\w+/g) ?? [] }
      : undefined
    if (hasCalled && !search) return []
    const result = shown && { text, isError, refused: false, surfaced: declaredIn(text) }
    return this.#unlisted(use, step, { server: null, tool: use.name, search }, result, hasCalled)
  }

  /** A call that the output does not list. Its times are those of the reply and of the next request. */
  #unlisted(
    { id, input }: ToolUse,
    { repliedAtMs, next }: Step,
    call: ToolRef & Pick<CallEvent, 'search'>,
    result: (ReceivedResult & { refused: boolean }) | undefined,
    isInstant = false,
  ): AgentEvent[] {
    const events: AgentEvent[] = [{ type: 'call', id, ...call, input, atMs: repliedAtMs }]
    if (!result) return events
    const { text, refused } = result
    const surfaced = result.surfaced.map((name) => ({ ...this.#findTool(name), name }))
    const atMs = isInstant ? repliedAtMs : next?.atMs
    return [...events, { type: 'result', id, text, isError: result.isError || refused, refused, surfaced, atMs }]
  }

  #accountItem(item: Item, shown: string | undefined, script: string | undefined): AgentEvent[] {
    const { id, server, tool, input, startedAtMs, end } = item
    const events: AgentEvent[] = []
    if (!this.#announced.has(id)) events.push({ type: 'call', id, server, tool, input, script, atMs: startedAtMs })
    this.#announced.add(id)
    if (!end) return events
    this.#items.delete(id)
    return [
      ...events,
      { type: 'result', id, text: shown ?? end.texts.join('\n'), isError: end.isError, atMs: end.atMs },
    ]
  }
}

function shownFor({ id }: ToolUse, { next }: Step): ReceivedResult | undefined {
  return next && findResult(next.request, id)
}

/** The model sees only what its script prints. If that holds the whole result, as text or in JSON, this is the result. */
function shownOf({ end }: Item, printed: string | undefined): string | undefined {
  const isPrinted = (text: string): boolean =>
    [text, JSON.stringify(text).slice(1, -1)].some((form) => printed?.includes(form))
  return end?.texts.length && end.texts.every(isPrinted) ? end.texts.join('\n') : printed
}
