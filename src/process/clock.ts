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
