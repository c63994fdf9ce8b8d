import type { Json, JsonObject } from '../../../system/text/json.ts'
import { objectIn } from '../../../system/text/json.ts'
import { compileFilter, isOpen } from '../tool-filter.ts'
import type { HookName, TapConfig } from './protocol.ts'
import { Questions } from './questions.ts'

/** What is to become of a message: `onward` goes to the other side, and `back` to the one that sent it. */
export interface Edit {
  onward?: JsonObject
  back?: JsonObject
}

export type AskHook = (name: HookName, argument: object) => Promise<unknown>

const INVALID_PARAMS = -32602

/** Applies an arm's hooks and hidden tools to one server's messages. */
export class Editor {
  /** Without anything to do, the tap passes bytes on as they come. */
  readonly isIdle: boolean
  /** Null unless the task answers the server's questions. */
  readonly questions: Questions | null
  /** Whether the tap may have to say that the tools have changed. */
  readonly mayChangeTools: boolean
  readonly #config: TapConfig
  readonly #ask: AskHook
  readonly #isOffered: (tool: string) => boolean

  constructor(config: TapConfig, ask: AskHook) {
    this.#config = config
    this.#ask = ask
    this.#isOffered = compileFilter(config.filter)
    this.isIdle = isOpen(config.filter) && config.hooks.length === 0
    this.mayChangeTools = config.hooks.includes('changesTools')
    this.questions = config.hooks.includes('elicit') ? new Questions(config.server, ask) : null
  }

  /** Null for a request that can pass at once. */
  editRequest(message: JsonObject): Promise<Edit> | null {
    const answering = this.questions?.answerIn(message)
    if (!answering) return this.#applyHook(message)
    return answering.then((onward) => this.#applyHook(onward) ?? { onward })
  }

  #applyHook(message: JsonObject): Promise<Edit> | null {
    const { server, hooks } = this.#config
    const { jsonrpc, id, method } = message
    const params = objectIn(message.params)
    if (method === 'tools/call' && !this.#isOffered(String(params.name))) {
      const error = { code: INVALID_PARAMS, message: `Unknown tool: ${params.name}` }
      return Promise.resolve({ back: { jsonrpc, id, error } })
    }
    if (!hooks.includes('request')) return null
    return this.#ask('request', { server, method, params }).then((value) => {
      const change = objectIn(value)
      if (change.result) return { back: { jsonrpc, id, result: completed(objectIn(change.result), params) } }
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

  editsResponseTo({ method }: JsonObject): boolean {
    const { hooks, filter } = this.#config
    return hooks.includes('response') || (method === 'tools/list' && (hooks.includes('catalog') || !isOpen(filter)))
  }

  async editResponse(message: JsonObject, request: JsonObject): Promise<Edit> {
    const { server, hooks } = this.#config
    const [method, params] = [request.method, objectIn(request.params)]
    let result = objectIn(message.result)
    if (hooks.includes('response')) {
      const changed = await this.#ask('response', { server, method, params, result })
      if (changed) result = completed(objectIn(changed), params)
    }
    if (method === 'tools/list' && Array.isArray(result.tools)) {
      const changed = hooks.includes('catalog') && (await this.#ask('catalog', { server, tools: result.tools }))
      const tools: Json[] = Array.isArray(changed) ? changed : result.tools
      result = { ...result, tools: tools.filter((tool) => this.#isOffered(String(objectIn(tool).name))) }
    }
    return { onward: { ...message, result } }
  }
}

/** On the 2026 protocol a request names its version, and a result must say that it is the last. */
function completed(result: JsonObject, params: JsonObject): JsonObject {
  const isModern = 'io.modelcontextprotocol/protocolVersion' in objectIn(params._meta)
  return isModern ? { resultType: 'complete', ...result } : result
}
