import { sum } from 'd3-array'
import type { Seat } from '../../agents/run-agent.ts'
import type { StoredEvent } from '../../core/events.ts'
import { levelOf, Queueing, type Wait } from './queueing.ts'

const POLL_MS = 50

/** A start that takes longer is waiting for something other than a core. */
const STARTING_MS = 1000

/** So many may run on a busy machine, since they mostly wait, and before one has shown that its writes stay its own. */
const FEW = 4

/** What a further trial needs, besides the model. */
export interface Room {
  /** Whether the machine could start one, beside `starting` whose load does not show yet. */
  hasCores(starting: number): boolean
  hasMemory(running: number): boolean
  /** Whether the budget would let this many trials finish. */
  canPay(trials: number): boolean
  /** Whether it is not yet known that trials keep their writes to themselves. */
  isWary(): boolean
  /** Whether the run starts no more trials, so that those that wait should hear of it. */
  isOver(): boolean
}

/** A trial's place among those under way. */
export interface Admission extends Seat {
  /** Whether enough trials ran beside it to have caused a failure of the model's API. */
  wasInCrowd: boolean
  /** Whether it ended late, and a queue may or may not be why. Only an attempt with the model to itself can tell. */
  isInDoubt(): boolean
  leave(hasFailed: boolean): void
}

interface Occupant {
  admittedAt: number
  hasStarted?: boolean
  reportsReplies?: boolean
  /** Its request, while the model has one. */
  asking: { at: number; level: number; queuedMs: number } | null
  queuedMs: number
  waits: Wait[]
  isAlone: boolean
}

/** Starts a live run's trials in their order, each when the machine, the model and the budget have room for it. */
export class Pacer {
  readonly #room: Room
  readonly #line: { isAlone: boolean; resolve(admission: Admission): void }[] = []
  readonly #running = new Set<Occupant>()
  readonly #queueing = new Queueing()
  /** A vendor's own API turns requests away, and queues none. Null until a reply has said who serves it. */
  #isVendor: boolean | null = null
  #replies = 0
  /** Halved when the API fails, and raised by one for each round of replies. */
  #ceiling = Number.POSITIVE_INFINITY
  #loweredAt = Number.NEGATIVE_INFINITY
  #pausedUntil = 0
  #countedAt = performance.now()
  #timer: NodeJS.Timeout | undefined

  constructor(room: Room) {
    this.#room = room
  }

  /** With `isAlone`, no other trial runs beside it. */
  admit(isAlone = false): Promise<Admission> {
    return new Promise((resolve) => {
      this.#line.push({ isAlone, resolve })
      this.#advance()
    })
  }

  #advance(): void {
    clearTimeout(this.#timer)
    while (this.#line.length > 0 && (this.#room.isOver() || this.#hasRoom())) {
      const next = this.#line.shift()
      next?.resolve(this.#seat(next.isAlone))
    }
    if (this.#line.length > 0) this.#timer = setTimeout(() => this.#advance(), POLL_MS)
  }

  #hasRoom(): boolean {
    const [running, room, now] = [this.#running.size, this.#room, performance.now()]
    if (running === 0) return true
    if (this.#line[0]?.isAlone || [...this.#running].some(({ isAlone }) => isAlone)) return false
    const width = this.#isVendor ? 2 + this.#replies : this.#queueing.width
    if (now < this.#pausedUntil || running + 1 > Math.min(width, this.#ceiling)) return false
    const starting = [...this.#running].filter((one) => !one.hasStarted && now - one.admittedAt < STARTING_MS)
    if (running >= FEW && (room.isWary() || !room.hasCores(starting.length))) return false
    return room.canPay(running + 1) && room.hasMemory(running)
  }

  #seat(isAlone: boolean): Admission {
    const occupant: Occupant = { admittedAt: performance.now(), asking: null, queuedMs: 0, waits: [], isAlone }
    let isInDoubt = false
    const levels = new Set<number>()
    this.#running.add(occupant)
    return {
      wasInCrowd: this.#running.size > 2,
      hear: (event) => {
        this.#hear(occupant, event)
        if (occupant.asking) levels.add(occupant.asking.level)
      },
      queuedMs: () => {
        this.#countQueue()
        return occupant.queuedMs
      },
      excuses: (lateMs) => {
        const parts = occupant.waits.map((wait) => this.#queueing.queuedOf(wait))
        if (lateMs <= sum(parts, ({ shownMs }) => shownMs)) return true
        const unansweredMs = occupant.queuedMs - sum(occupant.waits, ({ behindMs }) => behindMs)
        isInDoubt = !this.#isVendor && lateMs <= unansweredMs + sum(parts, ({ mostMs }) => mostMs)
        return isInDoubt ? null : false
      },
      isInDoubt: () => isInDoubt,
      wasQueued: () => !this.#isVendor && [...levels].some((level) => this.#queueing.verdictOn(level) === 'queued'),
      leave: (hasFailed) => {
        this.#countQueue()
        if (hasFailed && !isInDoubt) this.#backOff(occupant.admittedAt)
        this.#running.delete(occupant)
        this.#advance()
      },
    }
  }

  #hear(occupant: Occupant, event: StoredEvent): void {
    const [{ asking }, now] = [occupant, performance.now()]
    this.#countQueue()
    if (event.type === 'usage') this.#isVendor = this.#isVendor !== false && !!event.provider && !event.endpoint
    if (event.type === 'retry') {
      this.#backOff(asking?.at ?? occupant.admittedAt)
      this.#pausedUntil = Math.max(this.#pausedUntil, now + (event.waitMs ?? 0))
    }
    // An agent that does not report replies shows them by what they hold.
    occupant.reportsReplies ||= event.type === 'reply'
    const isReply = occupant.reportsReplies ? event.type === 'reply' : event.type === 'message' || event.type === 'call'
    if (isReply && asking) {
      this.#queueing.add(asking.level, now - asking.at)
      occupant.waits.push({ level: asking.level, waitMs: now - asking.at, behindMs: asking.queuedMs })
      this.#replies++
      this.#ceiling += 1 / this.#ceiling
    }
    if (isReply || event.type === 'retry' || event.type === 'end' || event.type === 'stop') occupant.asking = null
    if (event.type === 'start' || event.type === 'result' || event.type === 'follow-up') {
      const others = [...this.#running].filter((one) => one !== occupant && one.asking)
      occupant.hasStarted = true
      occupant.asking = { at: now, level: levelOf(others.length + 1), queuedMs: 0 }
    }
  }

  /** What was asked before the last step back is no sign that the step was too small. */
  #backOff(askedAt: number): void {
    if (askedAt < this.#loweredAt) return
    this.#ceiling = Math.max(1, Math.min(this.#ceiling, this.#running.size) / 2)
    this.#loweredAt = performance.now()
  }

  /** Until a model is shown to serve as many requests as it has, all but the oldest may be standing in its queue. */
  #countQueue(): void {
    const now = performance.now()
    const asking = [...this.#running].filter((one) => one.asking)
    const behind = asking.sort((a, b) => (a.asking?.at ?? 0) - (b.asking?.at ?? 0)).slice(1)
    if (behind.length > 0 && !this.#isVendor && this.#queueing.mayQueue(asking.length))
      for (const one of behind) {
        one.queuedMs += now - this.#countedAt
        if (one.asking) one.asking.queuedMs += now - this.#countedAt
      }
    this.#countedAt = now
  }
}
