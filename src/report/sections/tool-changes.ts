import { diffWordsWithSpace } from 'diff'
import type { ToolChange } from '../../analysis/tool-changes.ts'
import { clip, formatChange, plural } from '../../text/format.ts'
import { figures, note, type Part, table, words } from '../document.ts'

const MOST_ROWS = 50
const MOST_DIFFS = 15
const MOST_PARTS = 10

/** The tools that were added, removed and changed, and the words that changed. `rest` says where the whole list is. */
export function toolChangeParts(changes: ToolChange[], rest: string): Part[] {
  const reworded = changes.filter(({ texts }) => texts.length > 0)
  const diffs = reworded.slice(0, MOST_DIFFS).map(({ label, texts }) => {
    const lines = texts.slice(0, MOST_PARTS).map(({ part, before, after }) => `${part}: ${wordDiff(before, after)}`)
    return [label, ...lines, ...(texts.length > MOST_PARTS ? [`and ${texts.length - MOST_PARTS} more`] : [])].join('\n')
  })
  const isCut = changes.length > MOST_ROWS || reworded.length > MOST_DIFFS
  return [
    ...table(changes.slice(0, MOST_ROWS), [
      words('Tool', ({ label }) => label),
      words('Change', ({ kind }) => kind),
      figures('Tokens', ({ tokens }) => formatChange(tokens)),
    ]),
    ...(diffs.length > 0
      ? [
          note('Words in [-…-] were removed, and those in {+…+} added.'),
          { kind: 'excerpt', text: diffs.join('\n\n') } as const,
        ]
      : []),
    ...(isCut ? [note(`These are the largest of ${plural(changes.length, 'change')}. ${rest}`)] : []),
  ]
}

/** Characters of unchanged text on each side of a change. */
const CONTEXT = 30
/** Past this many edits, the texts have too little in common for a diff to help, and finding it would take long. */
const MOST_EDITS = 400
const LONGEST = 1200

function wordDiff(before: string, after: string): string {
  const parts = diffWordsWithSpace(before, after, { maxEditLength: MOST_EDITS })
  if (!parts) return `[-${clip(before, LONGEST / 2)}-]{+${clip(after, LONGEST / 2)}+}`
  let [text, removed, added] = ['', '', '']
  const flush = (): void => {
    text += `${removed && `[-${removed}-]`}${added && `{+${added}+}`}`
    ;[removed, added] = ['', '']
  }
  for (const [index, part] of parts.entries()) {
    // A space between two changed words belongs to the change.
    const isBetween = removed !== '' && added !== '' && part.value.trim() === '' && index < parts.length - 1
    if (part.removed || (isBetween && !part.added)) removed += part.value
    if (part.added || (isBetween && !part.removed)) added += part.value
    if (part.added || part.removed || isBetween) continue
    flush()
    const [head, tail] = [
      index === 0 ? '' : part.value.slice(0, CONTEXT),
      index === parts.length - 1 ? '' : part.value.slice(-CONTEXT),
    ]
    text += part.value.length > head.length + tail.length + 3 ? `${head}…${tail}` : part.value
  }
  flush()
  return clip(text.replace(/\s+/g, ' '), LONGEST)
}
