/** The latest replies of each level count. */
const KEPT = 15

/** A model that serves one request at a time takes twice as long over two. */
const SLOWER = 1.4

/** Less than this is the noise of the machine. */
const SLACK_MS = 100

/** The first two replies may have waited for the model to load. They did, if one of the next two is this much faster. */
const WARMER = 3

/** With fewer replies at a level, chance too often hides a queue. */
const ENOUGH_REPLIES = 10

/** A verdict on a level is forgotten after this many replies, and again each time that their number has doubled. */
const FIRST_RETRIAL = 64

/** 0 for a request that is alone, 1 for one of two, 2 for one of up to four, and so on. */
export const levelOf = (requests: number): number => Math.ceil(Math.log2(requests))

/** A request that the model has answered. */
export interface Wait {
  level: number
  waitMs: number
  /** The part of that in which an older request was open, and a queue was possible. */
  behindMs: number
}

/** Learns from the times of a model's replies how many requests it serves at once. */
export class Queueing {
  #waitsByLevel: number[][] = []
  #replies = 0
  #fastestMs = Number.POSITIVE_INFINITY
  #retrialAt = FIRST_RETRIAL

  add(level: number, waitMs: number): void {
    this.#fastestMs = Math.min(this.#fastestMs, waitMs)
    if (this.#replies === 2 || this.#replies === 3)
      this.#waitsByLevel = this.#waitsByLevel.map((waits) => waits.filter((ms) => ms <= WARMER * waitMs + SLACK_MS))
    this.#waitsByLevel[level] = [...(this.#waitsByLevel[level] ?? []), waitMs].slice(-KEPT)
    if (++this.#replies < this.#retrialAt) return
    this.#retrialAt *= 2
    this.#waitsByLevel = this.#waitsByLevel.slice(0, levelOf(this.width) + 1)
  }

  /** How many trials to run: as many as are shown not to slow the model, and more unless that is shown to. */
  get width(): number {
    const served = this.#served
    if (this.verdictOn(served + 1) === 'queued') return 2 ** served
    // One slot can hide behind two requests by chance, but hardly behind four. So the first rise then skips a level.
    const isBold = served >= 2 && this.#replies < FIRST_RETRIAL
    return 2 ** (served + (isBold ? 2 : 1))
  }

  /** The level up to which none is slower than those below it. */
  get #served(): number {
    let level = 0
    while (this.verdictOn(level + 1) === 'served') level++
    return level
  }

  /** False once the model is shown to serve this many requests at once. */
  mayQueue(requests: number): boolean {
    const level = levelOf(requests)
    const isKnown = this.#waitsByLevel.slice(level).some(({ length }) => length >= ENOUGH_REPLIES)
    return !isKnown || this.width <= 2 ** level
  }

  /** How much of a request's wait is shown to have been in a queue, and how much may have been. */
  queuedOf({ level, waitMs, behindMs }: Wait): { shownMs: number; mostMs: number } {
    const beyond = (replyMs: number): number => Math.max(0, Math.min(behindMs, waitMs - replyMs))
    const loneMs = middleOf(this.#waitsByLevel[0] ?? [])
    return {
      shownMs: loneMs !== undefined && this.verdictOn(level) === 'queued' ? beyond(loneMs) : 0,
      // No reply takes less than the fastest, unless all so far have waited: for the model to load, or in a queue.
      mostMs: this.#replies > 2 && level <= this.#served ? beyond(this.#fastestMs) : behindMs,
    }
  }

  /** Whether requests at a level take longer than those below it. Null while there are too few to say. */
  verdictOn(level: number): 'served' | 'queued' | null {
    if (level === 0) return 'served'
    const waits = this.#waitsByLevel[level] ?? []
    const below = this.#waitsByLevel.slice(0, level).flat()
    const [own, usual] = [middleOf(waits), middleOf(below)]
    if (own === undefined || usual === undefined || waits.length < level) return null
    return own > SLOWER * usual + SLACK_MS ? 'queued' : 'served'
  }
}

function middleOf(waits: number[]): number | undefined {
  return waits.toSorted((a, b) => a - b)[(waits.length - 1) >> 1]
}
