// Which two values may be one thing, made anew. Whatever these let through, a replay cannot see change.

/** Text that is new in each trial. Two matches stand for each other only if `fits` says so. */
export interface Volatile {
  pattern: RegExp
  fits(old: string, fresh: string): boolean
}

/** Servers write their own time zone's date and time. */
const NEAR_MS = 26 * 3600_000
const TIME =
  /(?<!\d)\d{4}-\d\d-\d\d(?:[T ]\d\d[:-]\d\d(?:[:-]\d\d(?:[.-]\d{3,9})?)?(?:Z|[+-]\d\d:?\d\d)?)?|\w{3}, \d\d \w{3} \d{4} [\d:]{8} GMT|(?<![\w.])[12]\d{9}(?:\d{3}|\.\d+)?(?!\w)/g

function momentOf(text: string): number {
  if (/^[\d.]+$/.test(text)) return Number(text) * (/^\d{13}$/.test(text) ? 1 : 1000)
  return Date.parse(/^\d{4}-/.test(text) ? `${text.slice(0, 10)}T${/[T ](\d\d)/.exec(text)?.[1] ?? 12}:00Z` : text)
}

/** Below this, a port is one that somebody chose, such as a database's. */
const FIRST_FREE_PORT = 10_000

/** The time of day, and the ports that the system hands out. */
export function volatileSince(recordedAt: string): Volatile[] {
  const isNear = (text: string, at: number): boolean => Math.abs(momentOf(text) - at) < NEAR_MS
  return [
    { pattern: TIME, fits: (old, fresh) => isNear(old, Date.parse(recordedAt)) && isNear(fresh, Date.now()) },
    {
      pattern: /(?<=\b(?:127\.0\.0\.1|localhost)):\d+/g,
      fits: (...ports) => ports.every((port) => Number(port.slice(1)) >= FIRST_FREE_PORT),
    },
  ]
}

/** Two words of one length that differ as random ids do: over a stretch of hex digits, or a long one of letters and digits. */
export function areRandom(old: string, fresh: string, isPassedOn: boolean): boolean {
  if (old.length !== fresh.length || !/^[\w-]+$/.test(old + fresh)) return false
  const differing = [...old].flatMap((sign, index) => (sign === fresh[index] ? [] : index))
  const both = [old, fresh].map((word) => word.slice(differing[0], (differing.at(-1) ?? 0) + 1)).join('')
  if (differing.length < 4 || both.length < 10 || !/\d/.test(both) || !/[a-z]/i.test(both)) return false
  // A value that the model passed on is used in later calls, whose results then show whether it meant the same.
  return isPassedOn || /^[\da-f-]+$/i.test(both) || differing.length >= 12
}
