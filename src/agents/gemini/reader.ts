import { isDeepStrictEqual } from 'node:util'
import type { AgentContext } from '../../core/agent.ts'
import type { AgentEvent, ToolRef } from '../../core/events.ts'
import { WHOLE } from '../../core/events.ts'
import type { ModelRequest } from '../../core/model-request.ts'
import type { JsonObject } from '../../system/text/json.ts'
import { objectIn } from '../../system/text/json.ts'
import { textIn } from '../dialects/dialect.ts'
import { readToolResult, toolResultBlock } from '../messages-api.ts'
import type { CliReader, Step } from '../relayed-cli.ts'
import { createToolFinder } from '../tool-names.ts'
import { ACTIVATE_SKILL, toolName } from './tool-names.ts'

/** Errors of calls that the CLI turned down itself. */
const REFUSALS = ['invalid_tool_params', 'tool_not_registered', 'policy_violation', 'path_not_in_workspace']

export const unwrap = (text: string): string => text.replace(/^<untrusted_context>\n|\n<\/untrusted_context>$/gm, '')

interface Told {
  id: string
  name: string
  input: JsonObject
  atMs: number
  result?: { atMs: number; isError: boolean; refused: boolean; text: string }
}

/** The CLI's output has each call and its times. What the model was shown of the result is in the next request. */
export class GeminiReader implements CliReader {
  readonly #servers: AgentContext['servers']
  readonly #findTool: (name: string) => ToolRef
  #calls: Told[] = []
  #count = 0
  #lastError: string | undefined

  constructor({ servers }: AgentContext) {
    // Of the servers "shop" and "shop_admin", the longer name must be tried first.
    const byLength = servers.toSorted((x, y) => y.name.length - x.name.length)
    this.#servers = servers
    this.#findTool = createToolFinder({ toolName }, byLength)
  }

  read(line: JsonObject, atMs: number): { error: string | null } | undefined {
    const { type, tool_id, status } = line
    const error = objectIn(line.error)
    if (type === 'tool_use') {
      this.#calls.push({ id: String(tool_id), name: String(line.tool_name), input: objectIn(line.parameters), atMs })
    }
    const call = type === 'tool_result' && this.#calls.find(({ id, result }) => id === tool_id && !result)
    if (call) {
      const text = textIn(error.message ?? line.output) ?? ''
      call.result = { atMs, text, isError: status !== 'success', refused: REFUSALS.includes(String(error.type)) }
    }
    if (type === 'error') this.#lastError = textIn(line.message)
    if (type !== 'result') return undefined
    return { error: status === 'success' ? null : (textIn(error.message) ?? this.#lastError ?? 'The CLI failed.') }
  }

  open(request: ModelRequest): AgentEvent[] {
    const tools = request.tools.map(({ name }) => ({ ...this.#findTool(name), name }))
    // The CLI goes on without a server that is dead, and does not say so.
    const unconnected = this.#servers
      .filter(({ name, tools: expected }) => expected.length > 0 && !tools.some(({ server }) => server === name))
      .map(({ name }) => name)
    return [{ type: 'start', tools, unconnected, passesOn: { instructions: WHOLE, descriptions: WHOLE } }]
  }

  /** A reply that the CLI finds invalid is asked for again, and none of its calls is made. */
  hasTold(step: Step): boolean {
    return this.#calls.filter(({ result }) => result).length >= Math.min(step.uses.length, shownIn(step).length)
  }

  account(step: Step): AgentEvent[] {
    const [calls, shown] = [this.#calls, shownIn(step)]
    this.#calls = []
    const events = step.uses.flatMap(({ name, input }, index): AgentEvent[] => {
      const at = calls.findIndex((call) => call.name === name && isDeepStrictEqual(call.input, input))
      const [told] = calls.splice(Math.max(at, 0), 1)
      const id = `call_${++this.#count}`
      const call: AgentEvent = {
        type: 'call',
        id,
        ...this.#findTool(name),
        name,
        input,
        skill: name === ACTIVATE_SKILL ? textIn(input.name) : undefined,
        atMs: told?.atMs ?? step.repliedAtMs,
      }
      if (!told?.result) return [call]
      const seen = shown.find((one) => one.id !== '' && told.id.endsWith(one.id)) ?? shown[index]
      return [call, { type: 'result', id, ...told.result, text: unwrap(seen?.text ?? told.result.text) }]
    })
    return events.sort((x, y) => (x.atMs ?? 0) - (y.atMs ?? 0))
  }
}

/** The results that follow the model's last reply. */
function shownIn({ next }: Step): { id: string; text: string }[] {
  const messages = next?.request.messages ?? []
  return messages
    .slice(messages.findLastIndex(({ role }) => role === 'assistant') + 1)
    .flatMap(({ content }) => content.flatMap((block) => toolResultBlock.safeParse(block).data ?? []))
    .map((block) => ({ id: block.tool_use_id, text: readToolResult(block).text }))
}
