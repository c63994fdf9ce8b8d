import { PassThrough } from 'node:stream'
import type { AgentContext } from '../../core/agent.ts'
import { escapeRegExp } from '../../system/text/escape.ts'
import { type JsonObject, objectIn } from '../../system/text/json.ts'
import { textIn } from '../dialects/dialect.ts'

const [INITIALIZE, START_THREAD] = [1, 2]

/** One conversation with `codex app-server`. It does what `codex exec` does, which is its client too, and can go on. */
export class Thread {
  readonly input = new PassThrough({ objectMode: true })
  readonly #context: AgentContext
  #id: unknown
  #requests = 0

  constructor(context: AgentContext) {
    this.#context = context
    this.#ask('initialize', { clientInfo: { name: 'codex_exec', version: '1' } })
  }

  say(text: string): void {
    this.#ask('turn/start', {
      threadId: this.#id,
      input: verbatim(text, this.#context.skills).map((part) => ({ type: 'text', text: part })),
      outputSchema: this.#context.replySchema,
    })
  }

  /** Takes a line of output. At the end of a turn, it gives how that went. */
  read({ id, method, params, result, error }: JsonObject): { error: string | null } | undefined {
    if (error) return { error: textIn(objectIn(error).message) ?? 'A request failed.' }
    if (method !== undefined && id !== undefined) {
      // The tap gives a task's answers. Any other question has nobody to go to.
      const isQuestion = method === 'mcpServer/elicitation/request'
      this.#send(
        isQuestion ? { id, result: { action: 'cancel' } } : { id, error: { code: -32601, message: 'Not allowed.' } },
      )
    } else if (id === INITIALIZE) {
      this.#send({ method: 'initialized' })
      // Given a `cwd`, it would trust that folder, and take a shell or a server from a .codex/config.toml in it.
      this.#ask('thread/start', { ephemeral: true })
    } else if (id === START_THREAD) {
      this.#id = objectIn(objectIn(result).thread).id
      this.say(this.#context.prompt)
    }
    if (method !== 'turn/completed') return undefined
    const turn = objectIn(objectIn(params).turn)
    return { error: turn.status === 'completed' ? null : (textIn(objectIn(turn.error).message) ?? 'The turn failed.') }
  }

  #ask(method: string, params: object): void {
    this.#send({ id: ++this.#requests, method, params })
  }

  #send(message: object): void {
    this.input.write(`${JSON.stringify(message)}\n`)
  }
}

/** Codex puts in the skill that `$name` names, and tells of no call. It looks for that in each part by itself. */
export function verbatim(text: string, skills: { name: string }[]): string[] {
  const names = skills.map(({ name }) => escapeRegExp(name)).join('|')
  return names === '' ? [text] : text.split(new RegExp(`(?<=\\$)(?=${names})`))
}
