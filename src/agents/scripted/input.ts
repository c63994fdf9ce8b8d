import type { Scripting } from '../../core/agent.ts'
import type { ModelInput } from '../../core/record.ts'
import { sha256 } from '../../system/text/digest.ts'
import { mapStrings } from '../../system/text/json.ts'
import type { ModelRequest } from './request.ts'

/** Text to ignore when comparing arms, and the name that stands in its place. */
export type Mask = [pattern: string | RegExp, name: string]

// Keep docs/transports.md in step with this list.
export const VOLATILE: Mask[] = [
  [/\b[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\b/g, 'uuid'],
  [/\d{4}-\d\d-\d\dT\d\d[:-]\d\d[:-]\d\d([.-]\d+)?Z/g, 'timestamp'],
  [/(?<=\b(127\.0\.0\.1|localhost):)\d+/g, 'port'],
]

/** What is the agent's own in a request. */
type AgentParts = Pick<Scripting, 'masks' | 'isBookkeeping'> & { isOwnTool(name: string): boolean }

/** By an experiment's patterns, the tools in which they mask nothing. Tools are most of what every trial sends. */
const untouchedTools = new Map<string, Set<string>>()
const MOST_TOOLS = 1000

/** Collects all that the agent sends the model, masked, for comparison between arms. */
export class InputRecorder {
  readonly input: ModelInput = []
  readonly #masks: Mask[]
  readonly #agent: AgentParts
  readonly #literals: string[]
  readonly #untouched: Set<string>
  readonly #latest = new Map<string, { plain: string; masked: string; tokens: number }>()
  #requests = 0

  constructor(ownMasks: Mask[], agent: AgentParts) {
    const masks = [...ownMasks, ...VOLATILE, ...(agent.masks ?? [])]
    this.#agent = agent
    this.#masks = masks.map(([pattern, name]) => [
      typeof pattern === 'string' || pattern.global ? pattern : new RegExp(pattern, `${pattern.flags}g`),
      name,
    ])
    this.#literals = masks.flatMap(([text]) => (typeof text === 'string' ? JSON.stringify(text).slice(1, -1) : []))
    const patterns = JSON.stringify(masks.flatMap(([pattern]) => (typeof pattern === 'string' ? [] : String(pattern))))
    this.#untouched = untouchedTools.get(patterns) ?? new Set()
    untouchedTools.set(patterns, this.#untouched)
  }

  /** A value as masked JSON. */
  mask(value: unknown): string {
    const maskText = (text: string): string =>
      this.#masks.reduce((masked, [pattern, name]) => masked.replaceAll(pattern, `<${name}>`), text)
    return JSON.stringify(mapStrings(value, maskText))
  }

  #maskTool(tool: unknown, plain: string): string {
    if (this.#untouched.has(plain) && !this.#literals.some((text) => plain.includes(text))) return plain
    const masked = this.mask(tool)
    if (masked === plain && this.#untouched.size < MOST_TOOLS) this.#untouched.add(plain)
    return masked
  }

  /** Returns the request's tokens. They are counted after masking, so equal inputs get equal estimates. */
  add(
    { metadata: _perProcessIds, system, tools, messages, ...parameters }: ModelRequest,
    count: (content: unknown) => number,
  ): number {
    const parts: [name: string, value: unknown, isVendorText?: boolean][] = [
      ['parameters', parameters],
      ['system prompt', system.filter(({ text = '' }) => !this.#agent.isBookkeeping?.(text)), true],
      ['tool list', tools.map(({ name }) => name)],
      ...tools.map((tool): (typeof parts)[number] => [`tool ${tool.name}`, tool, this.#agent.isOwnTool(tool.name)]),
      ...messages.flatMap(({ role, content }, index) =>
        content.map((block, position): (typeof parts)[number] => [
          `message ${index + 1} (${role}), block ${position + 1}`,
          block,
        ]),
      ),
    ]
    this.#requests++
    let total = 0
    for (const [name, value, isVendorText] of parts) {
      const [plain, before] = [JSON.stringify(value), this.#latest.get(name)]
      // Each request repeats nearly all of the last, and masking is the costly step.
      const masked =
        before?.plain === plain
          ? before.masked
          : name.startsWith('tool ')
            ? this.#maskTool(value, plain)
            : this.mask(value)
      const isRead = name !== 'parameters' && name !== 'tool list'
      const tokens = before?.masked === masked ? before.tokens : isRead ? count(JSON.parse(masked)) : 0
      total += tokens
      this.#latest.set(name, { plain, masked, tokens })
      if (before?.masked === masked) continue
      this.input.push({
        at: `request ${this.#requests}, ${name}`,
        text: isVendorText ? `sha256:${sha256(masked)}` : masked,
      })
    }
    return total
  }
}
