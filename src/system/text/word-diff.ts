import { diffWordsWithSpace } from 'diff'
import { clip } from './format.ts'

/** Characters of unchanged text on each side of a change. */
const CONTEXT = 30
/** Past this many edits, the texts have too little in common for a diff to help, and finding it would take long. */
const MOST_EDITS = 400
const LONGEST = 1200

/** One line, with removed words in [-…-] and added ones in {+…+}. */
export function wordDiff(before: string, after: string): string {
  const parts = diffWordsWithSpace(before, after, { maxEditLength: MOST_EDITS })
  if (!parts) return `[-${clip(before, LONGEST / 2)}-]{+${clip(after, LONGEST / 2)}+}`.replace(/\s+/g, ' ')
  let [text, removed, added] = ['', '', '']
  const flush = (): void => {
    text += `${removed && `[-${removed}-]`}${added && `{+${added}+}`}`
    ;[removed, added] = ['', '']
  }
  for (const [index, part] of parts.entries()) {
    const isLast = index === parts.length - 1
    // A space between two changed words belongs to the change.
    const isBetween = removed !== '' && added !== '' && part.value.trim() === '' && !isLast
    if (part.removed || (isBetween && !part.added)) removed += part.value
    if (part.added || (isBetween && !part.removed)) added += part.value
    if (part.added || part.removed || isBetween) continue
    flush()
    const [head, tail] = [index === 0 ? '' : part.value.slice(0, CONTEXT), isLast ? '' : part.value.slice(-CONTEXT)]
    text += part.value.length > head.length + tail.length + 3 ? `${head}…${tail}` : part.value
  }
  flush()
  // A change of white space alone must still show.
  return clip(
    text.replace(/(?<=\[-|\{\+)\s+(?=-\]|\+\})/g, (space) => JSON.stringify(space)).replace(/\s+/g, ' '),
    LONGEST,
  )
}
