import { changeOf, renamesOf, shownName, type Variant } from '../../../core/variant.ts'
import { type JsonObject, objectIn } from '../../../system/text/json.ts'

/**
 * Gives tools their new names at the tap's very edge, on the agent's side. The log, the hooks, an attack and the
 * filters all deal in the server's own.
 */
export class Names {
  readonly #variant: Variant
  /** By the new name. */
  readonly #own: Map<unknown, string>

  constructor(variant: Variant) {
    this.#variant = variant
    this.#own = new Map(renamesOf(variant).map(({ own, shown }) => [shown, own]))
  }

  /** Whether the agent calls a tool by a name that the variant has taken away. */
  callsAbsent({ method, params }: JsonObject): boolean {
    const { name } = objectIn(params)
    if (method !== 'tools/call' || this.#own.has(name)) return false
    return changeOf(this.#variant, name).hide === true || shownName(this.#variant, String(name)) !== String(name)
  }

  /** The same object, unless it calls a renamed tool. */
  fromAgent(message: JsonObject): JsonObject {
    const params = objectIn(message.params)
    const name = message.method === 'tools/call' ? this.#own.get(params.name) : undefined
    return name === undefined ? message : { ...message, params: { ...params, name } }
  }

  /** For a page of the list of tools. No agent can take two of one name, so the gates are left to report that. */
  toAgent(message: JsonObject): JsonObject {
    const result = objectIn(message.result)
    if (this.#own.size === 0 || !Array.isArray(result.tools)) return message
    const tools = result.tools.map(objectIn).flatMap((tool) => {
      const name = shownName(this.#variant, String(tool.name))
      return (this.#own.get(name) ?? tool.name) === tool.name ? { ...tool, name } : []
    })
    return { ...message, result: { ...result, tools } }
  }
}
