import { pathToFileURL } from 'node:url'
import type { JsonObject } from '../../../system/text/json.ts'
import { objectIn } from '../../../system/text/json.ts'

/** Gives a server the same roots on every agent: it offers them for one that has none, and answers in the agent's place. */
export class Roots {
  readonly #result: JsonObject
  readonly #asked = new Set<unknown>()

  constructor(folders: string[]) {
    this.#result = { roots: folders.map((folder) => ({ uri: pathToFileURL(folder).href })) }
  }

  /** Takes note of a request of the server. */
  hear({ id, method }: JsonObject): void {
    if (method === 'roots/list') this.#asked.add(id)
  }

  /** A message of the agent with these roots in it; null when it has nothing to do with roots. */
  putIn(message: JsonObject): JsonObject | null {
    const { jsonrpc, id, method } = message
    if (method === undefined) return this.#asked.delete(id) ? { jsonrpc, id, result: this.#result } : null
    const params = objectIn(message.params)
    const capabilities = objectIn(params.capabilities)
    if (method === 'initialize' && !capabilities.roots) {
      return { ...message, params: { ...params, capabilities: { ...capabilities, roots: {} } } }
    }
    // On the 2026 protocol, the agent sends its request again with its answers.
    const [name] = Object.entries(objectIn(params.inputResponses)).find(([, answer]) => objectIn(answer).roots) ?? []
    if (name === undefined) return null
    return {
      ...message,
      params: { ...params, inputResponses: { ...objectIn(params.inputResponses), [name]: this.#result } },
    }
  }
}
