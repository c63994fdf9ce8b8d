import { type ChildProcess, execFile, fork } from 'node:child_process'
import { mkdtempSync, realpathSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { describeError, UsageError } from '../errors.ts'
import { monotonicNow } from './clock.ts'
import type { Exit } from './exit.ts'
import { GRACE_MS, stopGroup } from './group.ts'
import { builtModule } from './package.ts'
import { requireProcessGroups } from './platform.ts'
import type { Command, GuardEvent, GuardRequest } from './protocol.ts'

/** A process in a group of its own, under the guard. */
export interface Guarded {
  /** When it was spawned, on the clock of `monotonicNow`. */
  spawnedAt: number
  /** Settles when the process and the rest of its group are gone. It never rejects. */
  exited: Promise<Exit>
  write(text: string): void
  /** Writes, then closes standard input. */
  end(text: string): void
  /** SIGTERM to the group, and SIGKILL after 5 s. */
  stop(): Promise<Exit>
}

/** `at` is on the clock of `monotonicNow`. */
export type OutputListener = (chunk: Uint8Array, at: number) => void

const LOST: Exit = { code: null, signal: null, error: 'the guard process is gone', stderr: '' }

/** The worker's handle on the guard process. See guard-main.ts. */
export class Guard {
  readonly tempDir: string
  readonly #process: ChildProcess
  readonly #gone: Promise<unknown>
  readonly #hasStarted: Promise<boolean>
  readonly #children = new Map<
    number,
    { guarded: Guarded; onOutput: OutputListener; settle(exit: Exit): void; pid?: number }
  >()
  #lastId = 0

  /** Its folders can be used at once. Wait for `ready` before anything is spawned. */
  constructor() {
    requireProcessGroups()
    this.tempDir = makeTempDir()
    // Detached, so that a signal to the worker's group spares it.
    const child = fork(builtModule('guard'), [this.tempDir], {
      detached: true,
      // Each spawn copies the guard's page tables while it stamps nothing, so its heap is kept small.
      execArgv: ['--max-semi-space-size=1'],
      serialization: 'advanced',
      stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
    })
    const ended = new Promise((resolve) => child.once('exit', resolve).once('error', resolve))
    this.#process = child
    this.#gone = ended.then(() => this.#stopOrphans())
    this.#hasStarted = Promise.race([
      new Promise((resolve) => child.once('message', resolve)).then(() => true),
      ended.then(() => false),
    ])
    child.on('message', (event: GuardEvent) => this.#receive(event))
  }

  async ready(): Promise<void> {
    if (!(await this.#hasStarted))
      throw new Error('The guard process did not start. Check that NODE_OPTIONS lets Node start.')
  }

  /** Whether the guard has died, so that nothing more can be started. */
  get isLost(): boolean {
    return !this.#process.connected
  }

  /** A new private folder that does not outlive the guard. All such paths have the same length. */
  makeDir(): string {
    return mkdtempSync(join(this.tempDir, 't'))
  }

  spawn(command: Command, onOutput: OutputListener = () => {}): Guarded {
    return this.#spawn(++this.#lastId, command, onOutput)
  }

  /** Returns a function that runs the command. If the worker dies before that is done, the guard runs it. */
  defer(command: Command): () => Promise<Exit> {
    const id = ++this.#lastId
    this.#send({ type: 'defer', id, ...command })
    return async () => {
      const exit = await this.#spawn(id, command, () => {}).exited
      if (exit === LOST) await runUnguarded(command)
      return exit
    }
  }

  /** A guard that was killed leaves its children running. */
  async #stopOrphans(): Promise<void> {
    await Promise.all([...this.#children.values()].map(({ pid, settle }) => stopGroup(pid).then(() => settle(LOST))))
  }

  #spawn(id: number, command: Command, onOutput: OutputListener): Guarded {
    let settle: (exit: Exit) => void = () => {}
    const exited = new Promise<Exit>((resolve) => {
      settle = resolve
    })
    const guarded: Guarded = {
      spawnedAt: monotonicNow(),
      exited,
      write: (text) => this.#send({ type: 'write', id, text, end: false }),
      end: (text) => this.#send({ type: 'write', id, text, end: true }),
      stop: () => {
        if (this.#children.has(id)) this.#send({ type: 'stop', id })
        return exited
      },
    }
    this.#children.set(id, { guarded, onOutput, settle })
    this.#send({ type: 'spawn', id, ...command })
    if (!this.#process.connected) settle(LOST)
    return guarded
  }

  /** Stops all children and removes the temp folder. */
  async close(): Promise<void> {
    if (this.#process.connected) this.#process.disconnect()
    await this.#gone
    // The guard has done this, unless it was killed.
    rmSync(this.tempDir, { recursive: true, force: true, maxRetries: 5 })
  }

  #send(request: GuardRequest): void {
    // If the guard is gone, its exit settles every child.
    this.#process.send(request, () => {})
  }

  #receive(event: GuardEvent): void {
    const child = event.type === 'ready' ? undefined : this.#children.get(event.id)
    if (!child) return
    if (event.type === 'spawned') {
      child.guarded.spawnedAt = event.at
      child.pid = event.pid
    }
    if (event.type === 'output') child.onOutput(event.chunk, event.at)
    if (event.type !== 'exited') return
    this.#children.delete(event.id)
    child.settle(event.exit)
  }
}

function makeTempDir(): string {
  try {
    // The model is told the path of its folder, so the name says nothing.
    return realpathSync(mkdtempSync(join(tmpdir(), 'tmp.')))
  } catch (error) {
    throw new UsageError(
      `No temp folder could be made. Check that TMPDIR names a writable folder. (${describeError(error)})`,
    )
  }
}

function runUnguarded({ command, args, env, cwd }: Command): Promise<unknown> {
  return new Promise((resolve) => execFile(command, args, { env, cwd, timeout: GRACE_MS }, resolve))
}
