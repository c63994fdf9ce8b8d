import type { Json } from 'vitest-trials'

/** A list from an answer file, in an order that a check can expect. Anything else is left as it is. */
export function sorted(value: Json | undefined): Json | undefined {
  return Array.isArray(value) ? value.toSorted() : value
}
