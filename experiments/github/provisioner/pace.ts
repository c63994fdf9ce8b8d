/** How fast the provisioner may go, and how long it waits. */
export interface Pace {
  /** The least time between two writes. */
  writeGapMs: number
  /** A run that needs more writes than this spreads them evenly, at this rate. */
  writesPerHour: number
  searchGapMs: number
  /** The time between two looks at something that lags, and the first back-off after a 5xx. */
  pollMs: number
  /** How many looks something that lags is given. */
  polls: number
  /** How long a repository must stay the same to count as settled. */
  quietMs: number
  /** The first wait after a rate limit that names no time. */
  limitWaitMs: number
  /** A rate limit that lasts longer is an error. */
  longestWaitMs: number
}

/**
 * GitHub lets a user create 80 things a minute and 500 an hour, and search 30 times a minute. The agent's token usually
 * belongs to the same user, so a share of each limit is left to it.
 */
export const GITHUB_PACE: Pace = {
  writeGapMs: 1000,
  writesPerHour: 400,
  searchGapMs: 4000,
  pollMs: 1000,
  polls: 45,
  quietMs: 3000,
  limitWaitMs: 60_000,
  longestWaitMs: 600_000,
}

/** A stand-in has no limits to stay within. What it says in `retry-after` is obeyed all the same. */
export const LOOPBACK_PACE: Pace = {
  ...GITHUB_PACE,
  writeGapMs: 0,
  writesPerHour: Number.POSITIVE_INFINITY,
  searchGapMs: 0,
  pollMs: 10,
  quietMs: 0,
  limitWaitMs: 1000,
}

export function isLoopback(url: string): boolean {
  return ['127.0.0.1', 'localhost', '[::1]'].includes(new URL(url).hostname)
}

export function paceFor(url: string): Pace {
  return isLoopback(url) ? LOOPBACK_PACE : GITHUB_PACE
}

/** Spending the hour's writes at once would leave none for the agents, and stall one set-up for most of the hour. */
export function writeGapMs({ writeGapMs, writesPerHour }: Pace, writes: number): number {
  return writes > writesPerHour ? Math.max(writeGapMs, 3_600_000 / writesPerHour) : writeGapMs
}

export function sleep(ms: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, ms))
}
