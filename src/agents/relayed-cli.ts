import { EventEmitter, once, setMaxListeners } from 'node:events'
import type { PassThrough } from 'node:stream'
import type { AgentContext, AgentProcess, Program } from '../core/agent.ts'
import type { AgentEvent, EndEvent } from '../core/events.ts'
import type { ModelRequest } from '../core/model-request.ts'
import { describeExit } from '../system/process/exit.ts'
import type { JsonObject } from '../system/text/json.ts'
import type { BundledAgent } from './bundled.ts'
import type { Account, Vendor } from './dialects/accounts.ts'
import { accountFor, scriptedAccount } from './dialects/accounts.ts'
import type { ModelReply, RelayedDialect, ToolUse } from './dialects/dialect.ts'
import { ApiFailure, endOn, withRetries } from './dialects/failures.ts'
import type { HeldRequest, Relay } from './dialects/relay.ts'
import { startRelay } from './dialects/relay.ts'
import type { PeerCli } from './peers.ts'
import { checkCli, findCli } from './peers.ts'

/** A CLI whose output lacks the model's side: its replies, their tokens and what it was shown. A relay reads those. */
export interface RelayedCli {
  peer: PeerCli
  dialect: RelayedDialect
  vendor: Vendor
  /** Writes its private files, and says how to start it so that it asks the relay. */
  prepare(context: AgentContext, relay: Pick<Relay, 'url' | 'key'>, command: string): Omit<Program, 'command'>
  /** Whether a request is the CLI's own business, such as a summary. Its tokens count, and nothing else of it. */
  isAside(request: HeldRequest): boolean
  /** How long it may take until its first request, if it cannot keep to its servers' limits itself. */
  startLimitS?(context: AgentContext): number | undefined
  createReader(context: AgentContext): CliReader
}

/** A reply's calls, and the request that brought their results. There is none when the CLI ended first. */
export interface Step {
  uses: ToolUse[]
  repliedAtMs: number
  next?: { request: ModelRequest; atMs: number }
}

/** Joins a CLI's output to the model's side. */
export interface CliReader {
  /** For a CLI that keeps a conversation: its standard input, and how to send a follow-up. Any other is given the prompt. */
  talk?: { input: PassThrough; say(text: string): void }
  /** Takes a line of output. For the last of an answer, it gives how that says it ended. */
  read(line: JsonObject, atMs: number): { error: string | null } | undefined
  /** The events that its first request shows, beginning with `start`. */
  open(request: ModelRequest): AgentEvent[]
  /** Whether its output has told of this step's calls. */
  hasTold(step: Step): boolean
  /** The step's calls and results. */
  account(step: Step): AgentEvent[]
}

/** The output comes by another way than the requests, and may be behind them. */
const LAG_MS = 2000

/** The parts of an agent that follow from its being relayed. */
export function relayed(cli: RelayedCli): Pick<BundledAgent, 'secrets' | 'peers' | 'payer' | 'check' | 'run'> {
  return {
    secrets: cli.vendor.keys,
    peers: [cli.peer],
    payer: ({ env }) => accountFor(cli.vendor, env).payer,
    check: (place) => ({ version: checkCli(cli.peer, place) }),
    run: (context) => runRelayed(cli, context),
  }
}

async function* runRelayed(cli: RelayedCli, context: AgentContext): AsyncGenerator<AgentEvent> {
  const { model, env, signal } = context
  setMaxListeners(0, signal)
  const account = model.scripted ? scriptedAccount(model.scripted) : accountFor(cli.vendor, env)
  const relay = await startRelay(account, env, signal)
  try {
    const command = findCli(cli.peer, context)
    const reader = cli.createReader(context)
    const input = reader.talk?.input ?? context.prompt
    const program = context.spawn({ ...cli.prepare(context, relay, command), command, input })
    yield* new RelayedRun(cli, context, account, relay, reader).follow(program)
  } finally {
    await relay.close()
  }
}

class RelayedRun {
  readonly #cli: RelayedCli
  readonly #context: AgentContext
  readonly #account: Account
  readonly #relay: Relay
  readonly #reader: CliReader
  readonly #lines = new EventEmitter()
  #ending: { error: string | null; atMs: number } | undefined
  #isStarted = false
  #last: ModelReply | undefined
  #step: Step | undefined

  constructor(cli: RelayedCli, context: AgentContext, account: Account, relay: Relay, reader: CliReader) {
    this.#cli = cli
    this.#context = context
    this.#account = account
    this.#relay = relay
    this.#reader = reader
  }

  async *follow(program: AgentProcess): AsyncGenerator<AgentEvent> {
    const reading = this.#read(program).finally(this.#relay.end)
    const limitS = this.#cli.startLimitS?.(this.#context)
    let isLate = false
    const giveUp = (): void => {
      isLate = true
      this.#relay.end()
    }
    const timer = limitS === undefined ? undefined : setTimeout(giveUp, limitS * 1000).unref()
    for (let held = await this.#relay.next(); held; held = await this.#relay.next()) {
      clearTimeout(timer)
      const end = yield* this.#serve(held)
      if (end) return yield end
    }
    clearTimeout(timer)
    if (isLate) throw new Error(`The CLI had not started after ${limitS} s.`)
    await reading
    // A call that was still open when the CLI ended counts too.
    if (this.#step) yield* this.#reader.account(this.#step)
    if (this.#ending && this.#last) return yield { ...judge(this.#ending.error, this.#last), atMs: this.#ending.atMs }
    throw new Error(`The CLI gave no result. ${this.#ending?.error ?? `It ${describeExit(await program.exited)}`}`)
  }

  async #read(program: AgentProcess): Promise<void> {
    for await (const { value, atMs } of program) {
      const ending = this.#reader.read(value, atMs)
      this.#lines.emit('line')
      if (!ending) continue
      const isAnswer = this.#last && judge(ending.error, this.#last).outcome === 'finished'
      const followUp = isAnswer ? this.#context.nextMessage?.() : undefined
      if (followUp !== undefined) {
        this.#reader.talk?.say(followUp)
        continue
      }
      this.#reader.talk?.input.end()
      this.#ending = { ...ending, atMs }
      return
    }
  }

  /** Passes one request on. It gives the end, if the trial cannot go on. */
  async *#serve(held: HeldRequest): AsyncGenerator<AgentEvent, EndEvent | undefined> {
    const { dialect, isAside } = this.#cli
    const { signal, model, elapsedMs } = this.#context
    const isTurn = dialect.routeOf(held.path) === 'converse' && !isAside(held)
    const request = isTurn ? dialect.readRequest(JSON.parse(held.body), held.path) : undefined
    if (request) yield* this.#catchUp(request)
    if (signal.aborted) return undefined

    const answer = isTurn
      ? yield* withRetries((onHeard) => held.forward(dialect.readReply, onHeard), signal)
      : await held.forward((body) => tryReading(dialect, body))
    if (answer instanceof ApiFailure && isTurn) return endOn(answer, this.#account.settings)
    const reply = answer instanceof ApiFailure ? undefined : answer.reply
    if (reply && isTurn) {
      const { usage, blocks } = reply
      yield {
        type: 'reply',
        contextTokens: usage && usage.inputTokens + usage.cachedInputTokens + usage.cacheCreationInputTokens,
      }
      for (const block of blocks) if (block.type === 'text') yield { type: 'message', text: block.text }
      this.#last = reply
      this.#step = { uses: blocks.filter((block) => block.type === 'tool_use'), repliedAtMs: elapsedMs() }
    }
    if (reply?.usage) {
      const name = model.scripted ? model.name : (reply.model ?? request?.model ?? model.name)
      const { provider, endpoint } = this.#account
      yield { type: 'usage', ...reply.usage, model: name, provider, endpoint }
    }
    // Past its cap, the CLI must not act on the reply.
    if (signal.aborted || held.answer(answer) || !isTurn) return undefined
    return { type: 'end', outcome: 'api-failed', text: 'The CLI stopped waiting for the reply.' }
  }

  async *#catchUp(request: ModelRequest): AsyncGenerator<AgentEvent> {
    if (!this.#isStarted) yield* this.#reader.open(request)
    this.#isStarted = true
    if (!this.#step) return
    const step = { ...this.#step, next: { request, atMs: this.#context.elapsedMs() } }
    this.#step = undefined
    const signal = AbortSignal.timeout(LAG_MS)
    while (!signal.aborted && !this.#reader.hasTold(step)) await once(this.#lines, 'line', { signal }).catch(() => {})
    yield* this.#reader.account(step)
  }
}

/** Not every request aside is answered with a reply of the model. */
function tryReading(dialect: RelayedDialect, body: string): ModelReply | undefined {
  try {
    return dialect.readReply(body)
  } catch {
    return undefined
  }
}

/** The API delivered the last reply whole, so what went wrong after it is the model's or the CLI's own doing. */
function judge(error: string | null, { cutOff, blocks }: ModelReply): EndEvent {
  const isOpen = blocks.some(({ type }) => type === 'tool_use')
  const text =
    (cutOff && `Its reply ended with: ${cutOff}`) ??
    error ??
    (isOpen ? 'The CLI ended before the model had seen the results of its calls.' : undefined)
  return text === undefined ? { type: 'end', outcome: 'finished' } : { type: 'end', outcome: 'model-failed', text }
}
