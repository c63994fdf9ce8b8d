import { describeThrow } from '../thrown-at.ts'
import type { Awaitable } from './awaitable.ts'

/** Rejects when the work is not done in time, and aborts its signal. The work itself may go on. */
export async function withDeadline<T>(seconds: number, work: (signal: AbortSignal) => Awaitable<T>): Promise<T> {
  const controller = new AbortController()
  let timer: NodeJS.Timeout | undefined
  const expired = new Promise<never>((_, reject) => {
    timer = setTimeout(() => {
      const error = new Error(`It took more than ${seconds} s. If that is normal, raise phaseTimeoutS.`)
      reject(error)
      controller.abort(error)
    }, seconds * 1000)
  })
  try {
    return await Promise.race([work(controller.signal), expired])
  } finally {
    clearTimeout(timer)
  }
}

/** Teardown steps. They run last first, each with its own deadline, whatever the others do. */
export class Cleanups {
  readonly #steps: (() => unknown)[] = []
  readonly #deadlineS: number
  #finished = false

  constructor(deadlineS: number) {
    this.#deadlineS = deadlineS
  }

  readonly add = (step: () => unknown): void => {
    this.#steps.push(step)
    // A set-up that overran its deadline can still register steps, and nobody is left to hear of their failure.
    if (this.#finished) void this.run()
  }

  /** Returns the failures. */
  async run(): Promise<string[]> {
    const failures: string[] = []
    for (let step = this.#steps.pop(); step; step = this.#steps.pop()) {
      await withDeadline(this.#deadlineS, step).catch((error) => failures.push(describeThrow(error)))
    }
    this.#finished = true
    return failures
  }
}
