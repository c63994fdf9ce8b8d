import { type ChildProcess, fork } from 'node:child_process'
import { createRequire } from 'node:module'
import type { Endpoint } from '../../../core/endpoint.ts'
import type { Variant } from '../../../core/variant.ts'
import { describeError } from '../../../system/errors.ts'
import type { Environment } from '../../../system/process/environment.ts'
import { builtModule } from '../../../system/process/package.ts'
import { inheritedFrom } from '../../../system/process/workspace.ts'
import { objectIn } from '../../../system/text/json.ts'
import { describeThrow } from '../../../system/thrown-at.ts'
import type { OpenServer } from '../open-server.ts'
import { varyResponse } from '../variant/apply.ts'
import type { WireEntry } from '../wire.ts'
import { type Hooks, hookNames, runHook } from './hooks.ts'
import type { TapCommand, TapEntrance, TapEvent } from './protocol.ts'
import { carryOddNames } from './shell.ts'

export interface TapUse {
  server: Pick<OpenServer, 'name' | 'endpoint' | 'cwd' | 'filter' | 'delayMs'> &
    Partial<Pick<OpenServer, 'headerSource' | 'roots'>>
  hooks: Hooks | undefined
  variant?: Variant
  /** Their times are on the clock of `monotonicNow`. */
  onEntries(entries: WireEntry[]): void
  /** The tap or a hook failed, so the traffic is not what was meant. */
  onFault(fault: string): void
}

export interface Tapped {
  /** Leads to the server through the tap. */
  endpoint: Endpoint
  /** Settles when the last entry has been given. */
  close(): Promise<void>
}

interface Listening {
  use: TapUse
  /** How many of its hooks are running. */
  hooking: number
  /** How many of the agent's requests are waiting for new credentials. */
  renewing: number
  onOpened(entrance: TapEntrance | Error): void
  onClosed(): void
}

const LOST = "The tap's process is gone."

/** The worker's handle on the tap's process. See main.ts. */
export class Tap {
  readonly #dir: string
  readonly #env: Environment
  #process: ChildProcess | undefined
  #gone: Promise<unknown> = Promise.resolve()
  readonly #open = new Map<number, Listening>()
  #lastId = 0

  /** `dir` is for its pipes. Of `env` it gets the proxy and certificate settings. */
  constructor(dir: string, env: Environment) {
    this.#dir = dir
    this.#env = env
  }

  get isLost(): boolean {
    return this.#process?.connected === false
  }

  /** `open` does this too, but then has to wait for it. */
  start(): void {
    if (this.#process) return
    // Detached, so that Ctrl-C cannot look like a failure of the servers.
    const child = fork(builtModule('tap'), [this.#dir], {
      detached: true,
      env: inheritedFrom(this.#env),
      // Under Yarn's Plug'n'Play, only its loader finds the dependencies.
      execArgv: process.versions.pnp ? ['--require', createRequire(import.meta.url).resolve('pnpapi')] : [],
      stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
    })
    child.on('message', (event: TapEvent) => this.#receive(event))
    this.#process = child
    this.#gone = new Promise((resolve) => child.once('exit', resolve).once('error', resolve))
    child.once('disconnect', () => {
      for (const id of this.#open.keys()) {
        this.#receive({ type: 'failed', id, error: LOST })
        this.#receive({ type: 'closed', id })
      }
    })
  }

  async open(use: TapUse): Promise<Tapped> {
    this.start()
    if (this.isLost) throw new Error(LOST)
    const id = ++this.#lastId
    const { name, endpoint, filter, delayMs, headerSource, roots = [] } = use.server
    const listening: Listening = { use, hooking: 0, renewing: 0, onOpened: () => {}, onClosed: () => {} }
    const closed = new Promise<void>((onClosed) => Object.assign(listening, { onClosed }))
    const opened = new Promise<TapEntrance | Error>((onOpened) => Object.assign(listening, { onOpened }))
    this.#open.set(id, listening)
    const { url, sse } = endpoint.transport === 'http' ? endpoint : { url: null, sse: false }
    const [lease, hooks] = [headerSource?.lease ?? null, hookNames(use.hooks)]
    const config = { server: name, url, sse, lease, delayMs, filter, variant: use.variant, roots, hooks }
    this.#send({ type: 'open', id, config })
    const endWatch = headerSource?.watch?.(() => this.#send({ type: 'lease', id, lease: headerSource.lease }))
    void closed.then(endWatch)
    const entrance = await opened
    if (entrance instanceof Error) throw entrance
    const close = (): Promise<void> => {
      if (listening.hooking > 0) use.onFault("A hook of the arm's tap had not returned when the agent ended.")
      if (listening.renewing > 0) use.onFault(`The credentials for "${name}" were being renewed when the agent ended.`)
      this.#send({ type: 'close', id })
      return closed
    }
    return { endpoint: leadThrough(use.server, entrance), close }
  }

  async close(): Promise<void> {
    if (this.#process?.connected) this.#process.disconnect()
    await this.#gone
  }

  #send(command: TapCommand): void {
    // If the process is gone, its end settles every tap.
    this.#process?.send(command, () => {})
  }

  #receive(event: TapEvent): void {
    const { id } = event
    const listening = this.#open.get(id)
    if (!listening) return
    const { use } = listening
    if (event.type === 'opened') listening.onOpened(event.entrance)
    if (event.type === 'entries') use.onEntries(event.entries)
    if (event.type === 'hook') {
      const field = ['elicit', 'variant'].includes(event.name) ? event.name : `tap.${event.name}`
      listening.hooking++
      answer(use, event)
        .then((value) => this.#send({ type: 'answer', id, ask: event.ask, value }))
        // The message stays held: a hook may be all that keeps it from the server.
        .catch((error) => use.onFault(`${field} failed: ${describeThrow(error)}`))
        .finally(() => listening.hooking--)
    }
    if (event.type === 'renew') void this.#renew(listening, event)
    if (event.type === 'failed') {
      listening.onOpened(new Error(event.error))
      use.onFault(event.error)
    }
    if (event.type !== 'closed') return
    this.#open.delete(id)
    listening.onClosed()
  }

  async #renew(listening: Listening, { id, ask, refusal }: Extract<TapEvent, { type: 'renew' }>): Promise<void> {
    const { server, onFault } = listening.use
    if (!server.headerSource) return
    // An agent may leave without waiting for the end of its session.
    const waiting = refusal?.isVital === false ? 0 : 1
    listening.renewing += waiting
    try {
      const value = await server.headerSource.renew(refusal)
      this.#send({ type: 'lease', id, lease: server.headerSource.lease })
      this.#send({ type: 'answer', id, ask, value })
    } catch (error) {
      // The request stays held, so that the agent cannot make an answer of the refusal.
      onFault(describeError(error))
    } finally {
      listening.renewing -= waiting
    }
  }
}

async function answer(
  { hooks = {}, variant = {} }: TapUse,
  { name, argument }: Extract<TapEvent, { type: 'hook' }>,
): Promise<unknown> {
  if (name !== 'variant') return runHook(hooks, name, argument)
  const { request, result } = objectIn(argument)
  return varyResponse(variant, objectIn(request), objectIn(result))
}

function leadThrough({ endpoint, cwd }: TapUse['server'], entrance: TapEntrance): Endpoint {
  if (endpoint.transport === 'http' || 'url' in entrance) return { ...endpoint, ...entrance }
  const { env, count } = carryOddNames(endpoint.env)
  const args = [...entrance.shellArgs, String(count), cwd ?? '.', endpoint.command, ...endpoint.args]
  return { ...endpoint, command: '/bin/sh', args, env }
}
