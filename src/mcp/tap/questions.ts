import type { Json, JsonObject } from '../../text/json.ts'
import { objectIn } from '../../text/json.ts'

const ELICIT = 'elicitation/create'

/**
 * Puts the task's answers in the place of the agent's own, which with no person at hand are cancellations. A server asks
 * in a request of its own or, on the 2026 protocol, in a result that makes the agent call again with the answers.
 */
export class Questions {
  readonly #server: string
  readonly #ask: (name: 'elicit', argument: object) => Promise<unknown>
  readonly #open = new Map<string, JsonObject>()

  constructor(server: string, ask: (name: 'elicit', argument: object) => Promise<unknown>) {
    this.#server = server
    this.#ask = ask
  }

  /** Takes note of the questions in a message of the server. */
  hear({ id, method, params, result }: JsonObject): void {
    if (method === ELICIT) this.#open.set(JSON.stringify([id]), objectIn(params))
    const { inputRequests, requestState } = objectIn(result)
    for (const [key, request] of Object.entries(objectIn(inputRequests))) {
      const asked = objectIn(request)
      if (asked.method === ELICIT) this.#open.set(JSON.stringify([key, requestState]), objectIn(asked.params))
    }
  }

  /** A message of the agent with the task's answers in it; null when it answers no question. */
  answerIn(message: JsonObject): Promise<JsonObject> | null {
    const { jsonrpc, id, method } = message
    if (method === undefined) {
      return this.#answer([id])?.then((result) => (result ? { jsonrpc, id, result } : message)) ?? null
    }
    const params = objectIn(message.params)
    const given = Object.entries(objectIn(params.inputResponses))
    if (given.length === 0) return null
    const answers = given.map(async ([key, own]) => [key, (await this.#answer([key, params.requestState])) ?? own])
    return Promise.all(answers).then((all) => ({
      ...message,
      params: { ...params, inputResponses: Object.fromEntries(all) },
    }))
  }

  #answer(key: (Json | undefined)[]): Promise<Json | undefined> | undefined {
    const question = this.#open.get(JSON.stringify(key))
    if (!question) return undefined
    const { message, requestedSchema, url } = question
    return this.#ask('elicit', { server: this.#server, message, requestedSchema, url }) as Promise<Json | undefined>
  }
}
