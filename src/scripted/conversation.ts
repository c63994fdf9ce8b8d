import type { ReceivedResult } from '../agents/messages-api.ts'
import type { Reply } from '../dialects/dialect.ts'
import { findResult, type ModelRequest } from '../dialects/request.ts'
import type { Channel } from '../dialects/toolbox.ts'
import { describeError } from '../errors/errors.ts'
import type { JsonObject } from '../text/json.ts'

/** Turns a script, which makes calls, inside out: into a model, which is asked for one reply at a time. */
export class Conversation {
  readonly #play: (channel: Channel) => Promise<unknown>
  #request: ModelRequest | undefined
  #reply: (reply: Reply) => void = () => {}
  #pending: { id: string; resolve(result: ReceivedResult): void } | undefined
  #queue: Promise<unknown> = Promise.resolve()
  #calls = 0
  #answered = 0

  constructor(play: (channel: Channel) => Promise<unknown>) {
    this.#play = play
  }

  /** The next reply; undefined for a request that does not carry the conversation on. */
  answer(request: ModelRequest): Promise<Reply> | undefined {
    const isFirst = this.#request === undefined
    const result = this.#pending && findResult(request, this.#pending.id)
    if (!isFirst && !result) return undefined
    this.#request = request
    if (result) this.#answered++
    return new Promise((resolve) => {
      this.#reply = resolve
      const pending = this.#pending
      this.#pending = undefined
      if (pending && result) pending.resolve(result)
      else void this.#run(request)
    })
  }

  async #run(first: ModelRequest): Promise<void> {
    const channel: Channel = { request: () => this.#request ?? first, send: (name, input) => this.#send(name, input) }
    const text = await this.#play(channel).then(
      (said) => (typeof said === 'string' && said.trim() !== '' ? said : 'Done.'),
      (error) =>
        `I could not finish: ${describeError(error)}${this.#answered < this.#calls ? ' (A call was still under way. Does the script lack an await?)' : ''}`,
    )
    await this.#queue
    this.#reply({ type: 'text', text })
  }

  /** Calls that a script makes side by side go out one reply at a time. */
  #send(name: string, input: JsonObject): Promise<ReceivedResult> {
    const id = `toolu_${String(++this.#calls).padStart(4, '0')}`
    const result = this.#queue.then(
      () =>
        new Promise<ReceivedResult>((resolve) => {
          this.#pending = { id, resolve }
          this.#reply({ type: 'tool_use', id, name, input })
        }),
    )
    this.#queue = result
    return result
  }
}
