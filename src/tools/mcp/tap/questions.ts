import type { Json, JsonObject } from '../../../system/text/json.ts'
import { objectIn } from '../../../system/text/json.ts'
import { asTasksAnswer, questionKey, questionsIn } from '../elicitations.ts'

type Ask = (name: 'elicit', argument: object) => Promise<unknown>

/** Puts the task's answers to a server's questions in the place of the agent's, which has no person to ask. */
export class Questions {
  readonly #server: string
  readonly #ask: Ask
  readonly #open = new Map<string, JsonObject>()

  constructor(server: string, ask: Ask) {
    this.#server = server
    this.#ask = ask
  }

  /** Takes note of the questions in a message of the server. */
  hear(message: JsonObject): void {
    for (const [key, question] of questionsIn(message)) this.#open.set(key, question)
  }

  /** A message of the agent with the task's answers in it; null when it answers no question. */
  answerIn(message: JsonObject): Promise<JsonObject> | null {
    const { jsonrpc, id, method } = message
    if (method === undefined) {
      const answering = this.#answer(questionKey(id))
      // A server that is started again uses its ids again.
      this.#open.delete(questionKey(id))
      return answering?.then((result) => (result ? { jsonrpc, id, result } : message)) ?? null
    }
    const params = objectIn(message.params)
    const given = Object.entries(objectIn(params.inputResponses))
    if (given.length === 0) return null
    const answers = given.map(async ([name, own]) => [
      name,
      (await this.#answer(questionKey(name, params.requestState))) ?? own,
    ])
    return Promise.all(answers).then((all) => ({
      ...message,
      params: { ...params, inputResponses: Object.fromEntries(all) },
    }))
  }

  #answer(key: string): Promise<JsonObject | undefined> | undefined {
    const question = this.#open.get(key)
    if (!question) return undefined
    const { message, requestedSchema, url } = question
    const asking = this.#ask('elicit', { server: this.#server, message, requestedSchema, url })
    return asking.then((answer) => (answer ? asTasksAnswer(answer as Json) : undefined))
  }
}
