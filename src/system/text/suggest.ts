import { closest, distance } from 'fastest-levenshtein'

/** A question with a space before it, if one of `known` is a slip away from `typed`; else nothing. */
export function suggest(typed: string, known: readonly string[]): string {
  const nearest = closest(typed, known)
  return nearest && distance(typed.toLowerCase(), nearest.toLowerCase()) <= Math.max(1, typed.length / 3)
    ? ` Did you mean ${nearest}?`
    : ''
}
