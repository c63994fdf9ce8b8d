const TICK_MS = 250
const LONGEST_GAP_MS = 3000

/** Milliseconds on a clock that never jumps and that the guard shares. */
export function monotonicNow(): number {
  return Number(process.hrtime.bigint() / 1000n) / 1000
}

/**
 * Notices when time passes without this process. A suspended process sees a gap on both clocks; after a machine's sleep
 * only the wall clock shows one. The returned function ends the watch and gives the gap in seconds, or null.
 */
export function watchForSleep(): () => number | null {
  let last = { wall: Date.now(), monotonic: monotonicNow() }
  let longest = 0
  const tick = (): void => {
    const now = { wall: Date.now(), monotonic: monotonicNow() }
    longest = Math.max(longest, now.wall - last.wall, now.monotonic - last.monotonic)
    last = now
  }
  const timer = setInterval(tick, TICK_MS)
  return () => {
    clearInterval(timer)
    tick()
    return longest > LONGEST_GAP_MS ? Math.round(longest / 1000) : null
  }
}

export function toTenths(ms: number): number {
  return Math.round(ms * 10) / 10
}

/** The one clock of a trial's events and its wire. It starts with the agent's program, or else with the agent. */
export class TrialClock {
  #origin = { spawnedAt: monotonicNow() }
  #isSet = false

  restart(): void {
    this.#origin = { spawnedAt: monotonicNow() }
  }

  /** Times that have been given out stay true, so this counts only before the first. */
  startWith(origin: { spawnedAt: number }): void {
    if (!this.#isSet) this.#origin = origin
    this.#isSet = true
  }

  /** Milliseconds from the start to a time of `monotonicNow`. */
  since(at: number = monotonicNow()): number {
    this.#isSet = true
    return at - this.#origin.spawnedAt
  }
}
