import { once } from 'node:events'
import { closeSync, constants, openSync, rmSync } from 'node:fs'
import { Socket } from 'node:net'
import { setTimeout as sleep } from 'node:timers/promises'
import { monotonicNow } from '../../../system/process/clock.ts'
import { GRACE_MS, signalProcess } from '../../../system/process/group.ts'
import { LineReader } from '../../../system/text/lines.ts'
import type { Side } from '../wire.ts'
import type { Messages } from './messages.ts'

/** A longer line is passed on and logged in pieces, and so is never read as a message. */
const MAX_LINE_BYTES = 256 * 2 ** 20
/** How long a server's output may stay silent after its exit. A child that it left can hold the pipe for ever. */
const DRAIN_MS = 250

/** Opens a named pipe without waiting for its other end. For writing, that needs a reader to be there. */
export function openPipe(path: string, flags: number): Socket {
  const writable = flags === constants.O_WRONLY
  const socket = new Socket({ fd: openSync(path, flags | constants.O_NONBLOCK), readable: !writable, writable })
  return socket.on('error', () => {})
}

/** One start of a stdio server: the pipes between the shell of shell.ts and the tap. */
export class StdioLink {
  readonly #messages: Messages
  readonly #link: number
  readonly #path: string
  readonly #sockets: Socket[] = []
  /** Hold the pipes that the tap writes to open, until the shell has opened its ends. */
  readonly #placeholders: number[]
  readonly #fromServer: Socket
  readonly #newsEnded: Promise<unknown>
  #serverPid: number | undefined
  #hasExited = false

  constructor(path: string, messages: Messages) {
    this.#messages = messages
    this.#path = path
    this.#link = messages.log.newLink()
    this.#log({ type: 'start' })
    const { O_RDWR, O_RDONLY, O_WRONLY } = constants
    this.#placeholders = ['in', 'down'].map((name) => openSync(`${path}.${name}`, O_RDWR))
    const [toServer, toAgent] = [this.#open('in', O_WRONLY), this.#open('down', O_WRONLY)]
    const [fromAgent, news] = [this.#open('up', O_RDONLY), this.#open('news', O_RDONLY)]
    this.#fromServer = this.#open('out', O_RDONLY)
    messages.notices?.addWay(this.#link, (text) => toAgent.write(`${text}\n`))
    this.#relay('agent', fromAgent, toServer, toAgent)
    this.#relay('server', this.#fromServer, toAgent, toServer)

    this.#newsEnded = new Promise((resolve) => news.once('close', resolve))
    const lines = new LineReader(1024)
    news.on('data', (chunk: Buffer) => {
      for (const [word, number] of lines.push(chunk).map((line) => line.split(' '))) {
        if (word === 'started') this.#onStart(Number(number))
        if (word === 'signalled') this.#log({ type: 'closed', by: 'agent' })
        if (word === 'exited') this.#onExit(Number(number))
      }
    })
  }

  /** Ends a server that its agent left behind, as one in a process group of its own is. */
  async close(): Promise<void> {
    // While its output is open and no exit is known, the id is still the server's.
    const isRunning = (): boolean => !this.#hasExited && this.#serverPid !== undefined && !this.#fromServer.destroyed
    const signal = (name: NodeJS.Signals): boolean => isRunning() && signalProcess(Number(this.#serverPid), name)
    if (signal('SIGTERM')) {
      const deadline = monotonicNow() + GRACE_MS
      while (isRunning() && monotonicNow() < deadline) await sleep(10)
      signal('SIGKILL')
    }
    // The shell may be about to say how the server ended.
    if (!this.#hasExited) await Promise.race([this.#newsEnded, sleep(DRAIN_MS)])
    this.#unlink()
    await Promise.all(this.#sockets.filter(({ closed }) => !closed).map((socket) => once(socket.destroy(), 'close')))
  }

  #open(name: string, flags: number): Socket {
    const socket = openPipe(`${this.#path}.${name}`, flags)
    this.#sockets.push(socket)
    return socket
  }

  #unlink(): void {
    if (this.#placeholders.length === 0) return
    for (const descriptor of this.#placeholders.splice(0)) closeSync(descriptor)
    for (const name of ['up', 'down', 'in', 'out', 'news']) rmSync(`${this.#path}.${name}`, { force: true })
  }

  #onStart(serverPid: number): void {
    this.#serverPid = serverPid
    this.#unlink()
  }

  #onExit(code: number): void {
    this.#hasExited = true
    this.#log({ type: 'exit', code })
    const timer = setTimeout(
      () => (this.#fromServer.isPaused() ? timer.refresh() : this.#fromServer.destroy()),
      DRAIN_MS,
    )
    this.#fromServer.on('data', () => timer.refresh()).once('close', () => clearTimeout(timer))
  }

  #relay(from: Side, source: Socket, onward: Socket, back: Socket): void {
    const messages = this.#messages
    const lines = new LineReader(MAX_LINE_BYTES)
    const editing = new Set<Promise<void>>()
    const isRaw = messages.editor.isIdle
    const pass = (data: Buffer | string): void => {
      if (!onward.destroyed && !onward.write(data)) source.pause()
    }
    for (const event of ['drain', 'close']) onward.on(event, () => source.resume())

    const take = (line: string, ending: string, atMs: number): void => {
      const edit = messages.take(line, { from, link: this.#link, atMs }, ending === '')
      if (isRaw) return
      if (!edit) return void pass(line + ending)
      const done = edit.then((edited) => {
        if (edited.onward) pass(edited.onward + ending)
        if (edited.back) back.write(`${edited.back}\n`)
        editing.delete(done)
      })
      editing.add(done)
    }
    const schedule = (step: () => void): void => (isRaw ? messages.log.later(step) : step())
    source.on('data', (chunk: Buffer) => {
      const atMs = monotonicNow()
      if (isRaw) pass(chunk)
      schedule(() => {
        for (const line of lines.push(chunk)) take(line, '\n', atMs)
        if (lines.isOverLimit) take(lines.flush(), '', atMs)
      })
    })
    source.once('close', () => {
      const atMs = monotonicNow()
      schedule(() => take(lines.flush(), '', atMs))
      this.#log({ type: 'closed', by: from })
      void Promise.all(editing).then(() => onward.write('', () => onward.destroy()))
    })
  }

  #log(entry: { type: 'start' } | { type: 'closed'; by: Side } | { type: 'exit'; code: number }): void {
    this.#messages.log.add({ ...entry, link: this.#link, atMs: monotonicNow() })
  }
}
