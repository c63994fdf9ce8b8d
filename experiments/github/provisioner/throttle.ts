import { type Pace, sleep, writeGapMs } from './pace.ts'

export type RequestKind = 'read' | 'write' | 'search'

/** Spaces out the requests of all of a run's trials, and holds them all back while a rate limit lasts. */
export class Throttle {
  readonly #pace: Pace
  readonly #plannedWrites: number
  readonly #lanes = { write: { queue: Promise.resolve(), freeAt: 0 }, search: { queue: Promise.resolve(), freeAt: 0 } }
  #writes = 0
  #pausedUntil = 0

  constructor(pace: Pace, plannedWrites: number) {
    this.#pace = pace
    this.#plannedWrites = plannedWrites
  }

  /** Resolves when the request may be sent. Rejects while a rate limit has too long to go. */
  turn(kind: RequestKind): Promise<void> {
    if (kind === 'read') return this.#waitUntil(0)
    const lane = this.#lanes[kind]
    // A queue, and not slots booked ahead: those would all fall due together at the end of a pause.
    const turn = lane.queue.then(async () => {
      await this.#waitUntil(lane.freeAt)
      lane.freeAt = Date.now() + (kind === 'search' ? this.#pace.searchGapMs : this.#nextWriteGap())
    })
    lane.queue = turn.catch(() => {})
    return turn
  }

  pause(ms: number): void {
    this.#pausedUntil = Math.max(this.#pausedUntil, Date.now() + ms)
  }

  #nextWriteGap(): number {
    return writeGapMs(this.#pace, Math.max(this.#plannedWrites, ++this.#writes))
  }

  async #waitUntil(time: number): Promise<void> {
    for (;;) {
      if (this.#pausedUntil - Date.now() > this.#pace.longestWaitMs) {
        const end = new Date(this.#pausedUntil).toISOString()
        throw new Error(`GitHub's rate limit lasts until ${end}. Resume the run after that, with TRIALS_RUN.`)
      }
      const left = Math.max(time, this.#pausedUntil) - Date.now()
      if (left <= 0) return
      await sleep(left)
    }
  }
}
