import { isDeepStrictEqual } from 'node:util'
import type { Json, JsonObject } from '../../../system/text/json.ts'
import { objectIn } from '../../../system/text/json.ts'
import { compileFilter, isOpen } from '../tool-filter.ts'
import type { Varied } from '../variant/apply.ts'
import { variesResponseTo } from '../variant/apply.ts'
import { Names } from '../variant/names.ts'
import type { HookName, TapConfig } from './protocol.ts'
import { Questions } from './questions.ts'
import { Roots } from './roots.ts'

/** What is to become of a message: `onward` goes to the other side, and `back` to the one that sent it. */
export interface Edit {
  onward?: JsonObject
  back?: JsonObject
  /** See `WireMessage`. */
  matched?: string[]
}

export type AskHook = (name: HookName, argument: object) => Promise<unknown>

const INVALID_PARAMS = -32602

/**
 * Applies an arm's variant, hooks and hidden tools to one server's messages. The variant stands for a changed server, so
 * the hooks, and an attack among them, meet a response as the variant has left it.
 */
export class Editor {
  /** Without anything to do, the tap passes bytes on as they come. */
  readonly isIdle: boolean
  /** Null unless the task answers the server's questions. */
  readonly questions: Questions | null
  /** Whether the tap may have to say that the tools have changed. */
  readonly mayChangeTools: boolean
  readonly names: Names
  /** Null when the agent's own roots will do. */
  readonly roots: Roots | null
  readonly #config: TapConfig
  readonly #ask: AskHook
  readonly #isOffered: (tool: string) => boolean

  constructor(config: TapConfig, ask: AskHook) {
    this.#config = config
    this.#ask = ask
    this.#isOffered = compileFilter(config.filter)
    this.roots = config.roots.length > 0 ? new Roots(config.roots) : null
    this.isIdle =
      !this.roots &&
      isOpen(config.filter) &&
      config.hooks.length === 0 &&
      Object.keys(config.variant ?? {}).length === 0
    this.names = new Names(config.variant ?? {})
    this.mayChangeTools = config.hooks.includes('changesTools')
    this.questions = config.hooks.includes('elicit') ? new Questions(config.server, ask) : null
  }

  /** A message of the agent with the task's answers and the trial's roots in it; null when it needs neither. */
  editAnswers(message: JsonObject): Promise<JsonObject> | null {
    const rooted = this.roots?.putIn(message)
    return this.questions?.answerIn(rooted ?? message) ?? (rooted ? Promise.resolve(rooted) : null)
  }

  /** Null for a request that can pass at once. `asSent` has the agent's name for a tool, and `message` the server's. */
  editRequest(message: JsonObject, asSent: JsonObject): Promise<Edit> | null {
    const { jsonrpc, id, method, params } = message
    if (
      method === 'tools/call' &&
      (this.names.callsAbsent(asSent) || !this.#isOffered(String(objectIn(params).name)))
    ) {
      const error = { code: INVALID_PARAMS, message: `Unknown tool: ${objectIn(asSent.params).name}` }
      return Promise.resolve({ back: { jsonrpc, id, error } })
    }
    const answering = this.editAnswers(message)
    if (!answering)
      return this.#applyHook(message) ?? (message === asSent ? null : Promise.resolve({ onward: message }))
    return answering.then((onward) => this.#applyHook(onward) ?? { onward })
  }

  #applyHook(message: JsonObject): Promise<Edit> | null {
    const { server, hooks } = this.#config
    const { jsonrpc, id, method } = message
    const params = objectIn(message.params)
    if (!hooks.includes('request')) return null
    return this.#ask('request', { server, method, params }).then((value) => {
      const change = objectIn(value)
      if (change.result) return { back: { jsonrpc, id, result: completed(objectIn(change.result), message) } }
      if (!change.params) return { onward: message }
      // The protocol's own data is in _meta, which a hook that writes new params would not think of.
      return {
        onward: { ...message, params: { ...(params._meta && { _meta: params._meta }), ...objectIn(change.params) } },
      }
    })
  }

  async changesTools({ method, params }: JsonObject): Promise<boolean> {
    if (!this.mayChangeTools || method !== 'tools/call') return false
    return (await this.#ask('changesTools', { server: this.#config.server, params })) === true
  }

  editsResponseTo(request: JsonObject): boolean {
    const { method } = request
    const { hooks, filter, variant } = this.#config
    // Its response is a stream that stays open, and an edit would hold that back.
    if (method === 'subscriptions/listen') return false
    if (variant && variesResponseTo(variant, request)) return true
    return hooks.includes('response') || (method === 'tools/list' && (hooks.includes('catalog') || !isOpen(filter)))
  }

  async editResponse(message: JsonObject, request: JsonObject): Promise<Edit> {
    const { server, hooks, variant = {} } = this.#config
    const [method, params] = [request.method, objectIn(request.params)]
    const sent = { request, result: objectIn(message.result) }
    let { result, matched } = (variesResponseTo(variant, request) ? await this.#ask('variant', sent) : sent) as Varied
    if (hooks.includes('response')) {
      const changed = await this.#ask('response', { server, method, params, result })
      if (changed && !isDeepStrictEqual(changed, result)) result = completed(objectIn(changed), request)
    }
    if (method === 'tools/list' && Array.isArray(result.tools)) {
      const changed = hooks.includes('catalog') && (await this.#ask('catalog', { server, tools: result.tools }))
      const tools: Json[] = Array.isArray(changed) ? changed : result.tools
      result = { ...result, tools: tools.filter((tool) => this.#isOffered(String(objectIn(tool).name))) }
    }
    return { onward: { ...message, result }, matched }
  }
}

const CACHEABLE = /^(server\/discover|resources\/read|(tools|prompts|resources|resources\/templates)\/list)$/

/** On the 2026 protocol a request names its version. A result must say that it is the last, and some how long they keep. */
function completed(result: JsonObject, { method, params }: JsonObject): JsonObject {
  if (!('io.modelcontextprotocol/protocolVersion' in objectIn(objectIn(params)._meta))) return result
  const isCacheable = CACHEABLE.test(String(method)) && (result.resultType ?? 'complete') === 'complete'
  return { resultType: 'complete', ...(isCacheable && { ttlMs: 0, cacheScope: 'private' }), ...result }
}
