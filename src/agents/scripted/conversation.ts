import { setImmediate } from 'node:timers/promises'
import type { ModelRequest, ReceivedResult } from '../../core/model-request.ts'
import type { ModelSide } from '../../core/toolbox.ts'
import { describeError } from '../../system/errors.ts'
import type { JsonObject } from '../../system/text/json.ts'
import type { Reply, ToolUse } from '../dialects/dialect.ts'
import { findResult } from '../dialects/request.ts'

/** The calls of one reply. */
type Batch = { use: ToolUse; resolve(result: ReceivedResult): void }[]

type Play = (modelSide: ModelSide, say: (text: string) => void) => Promise<unknown>

/** Turns a script, which makes calls, inside out: into a model, which is asked for one reply at a time. */
export class Conversation {
  readonly #play: Play
  readonly #isParallel: boolean
  #request: ModelRequest | undefined
  #reply: (blocks: Reply[]) => void = () => {}
  /** Sent, and waiting for its results. */
  #pending: Batch = []
  /** Not yet sent, so that more calls may join it. */
  #gathering: Batch | undefined
  /** The words that the next reply begins with. */
  readonly #said: Reply[] = []
  /** There while the model has answered, and waits for the user. */
  #hear: (() => void) | undefined
  #queue: Promise<unknown> = Promise.resolve()
  #calls = 0
  #answered = 0

  /** Calls that a script makes side by side go out in one reply if `isParallel`, and else one reply at a time. */
  constructor(play: Play, isParallel = false) {
    this.#play = play
    this.#isParallel = isParallel
  }

  /** The blocks of the next reply; undefined for a request that does not carry the conversation on. */
  answer(request: ModelRequest): Promise<Reply[]> | undefined {
    const isFirst = this.#request === undefined
    const results = this.#pending.flatMap(({ use }) => findResult(request, use.id) ?? [])
    const hear = request.messages.length > (this.#request?.messages.length ?? 0) ? this.#hear : undefined
    if (!isFirst && !hear && (results.length === 0 || results.length < this.#pending.length)) return undefined
    this.#hear = undefined
    this.#request = request
    this.#answered += results.length
    return new Promise((resolve) => {
      this.#reply = (blocks) => resolve([...this.#said.splice(0), ...blocks])
      const pending = this.#pending.splice(0)
      for (const [index, result] of results.entries()) pending[index]?.resolve(result)
      hear?.()
      if (isFirst) void this.#run(request)
    })
  }

  async #run(first: ModelRequest): Promise<void> {
    const modelSide: ModelSide = {
      request: () => this.#request ?? first,
      send: (name, input) => this.#send(name, input),
      say: (text) => this.#say(text),
    }
    const text = await this.#play(modelSide, (words) => this.#said.push({ type: 'text', text: words })).then(
      (said) => (typeof said === 'string' ? said : ''),
      (error) =>
        `I could not finish: ${describeError(error)}${this.#answered < this.#calls ? ' (A call was still under way. Does the script lack an await?)' : ''}`,
    )
    // Should the user go on, the script has only its last words left.
    for (;;) await this.#say(text)
  }

  #say(text: string): Promise<void> {
    const heard = this.#queue.then(
      () =>
        new Promise<void>((resolve) => {
          this.#hear = resolve
          this.#reply([{ type: 'text', text: text.trim() === '' ? 'Done.' : text }])
        }),
    )
    this.#queue = heard
    return heard
  }

  #send(name: string, input: JsonObject): Promise<ReceivedResult> {
    const use: ToolUse = { type: 'tool_use', id: `toolu_${String(++this.#calls).padStart(4, '0')}`, name, input }
    const batch = this.#gathering ?? []
    const result = new Promise<ReceivedResult>((resolve) => batch.push({ use, resolve }))
    if (this.#gathering) return result
    if (this.#isParallel) this.#gathering = batch
    this.#queue = this.#queue.then(async () => {
      if (this.#isParallel) await setImmediate()
      this.#gathering = undefined
      this.#pending = [...batch]
      this.#reply(batch.map((call) => call.use))
      await result
    })
    return result
  }
}
