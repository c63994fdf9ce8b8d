import { Readable } from 'node:stream'
import type { AgentContext, Program } from '../core/agent.ts'
import { describeError, refusePinned } from '../system/errors.ts'
import type { TrialClock } from '../system/process/clock.ts'
import type { Guard, Guarded, OutputListener } from '../system/process/guard.ts'
import type { Workspace } from '../system/process/workspace.ts'
import type { JsonObject } from '../system/text/json.ts'
import { OutputReader } from './output.ts'

export interface ProgramSetting {
  workspace: Workspace
  taskEnv: Record<string, string>
  clock: TrialClock
  /** Stores a line of output and returns it as stored. */
  storeOutput(line: JsonObject): JsonObject
  /** The output is over a limit, or cannot be stored. */
  onFault(fault: string): void
}

/** The programs that one agent starts in one trial. */
export class Programs {
  readonly #guard: Guard
  readonly #setting: ProgramSetting
  readonly #started: Guarded[] = []
  readonly #launched: Guarded[] = []
  #isStopped = false

  constructor(guard: Guard, setting: ProgramSetting) {
    this.#guard = guard
    this.#setting = setting
  }

  get hasStarted(): boolean {
    return this.#started.length > 0
  }

  readonly spawn: AgentContext['spawn'] = ({ input = '', isNoise, ...program }) => {
    const { clock, storeOutput, onFault } = this.#setting
    const reader = new OutputReader()
    const output = new Readable({ objectMode: true, read: () => {} })
    let hasFailed = false
    const pass = (read: () => JsonObject[]): void => {
      if (hasFailed) return
      try {
        for (const value of read()
          .filter((line) => !isNoise?.(line))
          .map(storeOutput))
          output.push({ value, atMs: value.receivedMs })
      } catch (error) {
        hasFailed = true
        onFault(describeError(error))
      }
    }
    const child = this.#start(program, program.env ?? {}, (chunk, at) =>
      pass(() => reader.push(chunk, clock.since(at))),
    )
    clock.startWith(child)
    if (typeof input === 'string') child.end(input)
    else feed(child, input).catch((error) => onFault(describeError(error)))
    const exited = child.exited.then((exit) => {
      pass(() => reader.end())
      output.push(null)
      return exit
    })
    this.#started.push({ ...child, exited })
    return { exited, [Symbol.asyncIterator]: () => output[Symbol.asyncIterator]() }
  }

  readonly launch: AgentContext['launch'] = (program, onOutput) => {
    const child = this.#start(program, {}, onOutput)
    this.#launched.push(child)
    return child
  }

  /** The task may set no variable of the workspace's, and none of `pinned`. */
  #start({ command, args = [], env }: Program, pinned: object, onOutput: OutputListener): Guarded {
    if (this.#isStopped) throw new Error('The trial has ended.')
    const { workspace, taskEnv } = this.#setting
    const clash = Object.keys(taskEnv).find((name) => name in workspace.env || name in pinned)
    if (clash) throw refusePinned(clash)
    const whole = { ...taskEnv, ...workspace.env, ...env }
    return this.#guard.spawn({ command, args, env: whole, cwd: workspace.workDir }, onOutput)
  }

  /** Stops them all, and gives what they wrote to standard error. */
  async stop(): Promise<string> {
    this.#isStopped = true
    // Some servers, and `docker run`, end on the end of their input and not on a signal.
    for (const { end } of this.#launched) end('')
    const exits = await Promise.all(
      [...this.#started, ...this.#launched].map(({ stop, exited }) => stop().then(() => exited)),
    )
    return exits.map(({ stderr }) => stderr).join('')
  }
}

async function feed(child: Guarded, input: AsyncIterable<string>): Promise<void> {
  for await (const text of input) child.write(text)
  child.end('')
}
