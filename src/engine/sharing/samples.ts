import { max, min, rollup, sum } from 'd3-array'

/** Clocks, durations and moments near today. Two samples in a row may agree on these, and a later one does not. */
const CLOCK =
  /\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[ap]m)?|\b\d+(?:\.\d+)? ?(?:[mµn]?s|secs?|seconds?|m|mins?|minutes?|h|hours?)\b|just now|\b[12]\d{9}(?:\d{3}){0,3}\b/gi
const DAY_MS = 24 * 3600_000

type Words = Map<string, number>

function wordsOf(sample: string, masks: RegExp[]): Words {
  const text = masks
    .reduce((left, mask) => left.replace(new RegExp(mask, `${mask.flags.replace('g', '')}g`), '_'), sample)
    .replace(/\d{4}-\d\d-\d\d/g, (day) => (Math.abs(Date.parse(day) - Date.now()) < 2 * DAY_MS ? '_' : day))
    .replace(CLOCK, '_')
  return rollup(
    text.match(/[\p{L}\p{N}_./+=-]+/gu) ?? [],
    (same) => same.length,
    (word) => word,
  )
}

const total = (words: Words): number => sum(words.values())

export const countWords = (text: string): number => total(wordsOf(text, []))

/**
 * Whether the later results of a call differ from its earlier ones in more than each set differs within itself. An id
 * that is new in every result is in neither whole set, and so is no change.
 */
export function hasChanged(earlier: string[], later: string[], masks: RegExp[] = []): boolean {
  const [before = [], after = []] = [earlier, later].map((samples) => samples.map((one) => wordsOf(one, masks)))
  const isAlwaysMore = (these: Words[], those: Words[], count: (words: Words) => number): boolean =>
    (min(these, count) ?? 0) > (max(those, count) ?? 0)
  const hasOwnWord = (these: Words[], those: Words[]): boolean =>
    [...(these[0]?.keys() ?? [])].some((word) => isAlwaysMore(these, those, (words) => words.get(word) ?? 0))
  const [gained, lost] = [hasOwnWord(after, before), hasOwnWord(before, after)]
  return (gained && (lost || isAlwaysMore(after, before, total))) || (lost && isAlwaysMore(before, after, total))
}
