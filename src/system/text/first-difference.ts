/** A text up to the first character that differs from another's, and from there on. A cut is marked with an ellipsis. */
export type Split = [same: string, rest: string]

/** Each of two texts around the place where they part: `before` characters ahead of it, and `after` from it on. */
export function splitAtDifference(a: string, b: string, before = 60, after = 140): [Split, Split] {
  let offset = 0
  while (offset < a.length && a[offset] === b[offset]) offset++
  const [start, end] = [Math.max(0, offset - before), offset + after]
  const split = (text: string): Split => [
    (start > 0 ? '…' : '') + text.slice(start, offset),
    text.slice(offset, end) + (end < text.length ? '…' : ''),
  ]
  return [split(a), split(b)]
}

/** The same, with each side in one piece. */
export function aroundDifference(...texts: Parameters<typeof splitAtDifference>): [string, string] {
  const [a, b] = splitAtDifference(...texts)
  return [a.join(''), b.join('')]
}
