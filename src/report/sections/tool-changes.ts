import { formatChange, listSome, plural } from '../../system/text/format.ts'
import { wordDiff } from '../../system/text/word-diff.ts'
import type { ToolChange } from '../../tools/mcp/tool-changes.ts'
import { figures, note, type Part, table, words } from '../document.ts'

const MOST_ROWS = 50
const MOST_DIFFS = 15
const MOST_PARTS = 10

/** The tools that were added, removed and changed, and the words that changed. `rest` says where the whole list is. */
export function toolChangeParts(changes: ToolChange[], rest: string): Part[] {
  const reworded = changes.filter(({ texts }) => texts.length > 0)
  const diffs = reworded.slice(0, MOST_DIFFS).map(({ label, texts }) => {
    const lines = linesOf(texts)
    const more = lines.length - MOST_PARTS
    return [label, ...lines.slice(0, MOST_PARTS), ...(more > 0 ? [`and ${more} more`] : [])].join('\n')
  })
  const isCut = changes.length > MOST_ROWS || reworded.length > MOST_DIFFS
  return [
    ...table(changes.slice(0, MOST_ROWS), [
      words('Tool', ({ label }) => label),
      words('Change', ({ kind, texts }) => (kind === 'changed' && texts.length === 0 ? 'key order or name' : kind)),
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

const DEFINITION = /^schema\.(\$defs|definitions)\.([^.]+)$/

/** A server that repeats its definitions in every tool loses dozens at once, so those share a line. */
function linesOf(texts: ToolChange['texts']): string[] {
  const lost = texts.filter(({ part, after }) => after === '' && DEFINITION.test(part))
  const names = lost.map(({ part }) => part.replace(DEFINITION, '$2'))
  return [
    ...texts
      .filter((text) => !lost.includes(text))
      .map(({ part, before, after }) => `${part}: ${wordDiff(before, after)}`),
    ...(lost.length > 0 ? [`schema definitions: ${wordDiff(listSome(names, 3), '')}`] : []),
  ]
}
