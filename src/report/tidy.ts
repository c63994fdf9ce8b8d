import { sentences } from '../analysis/wording.ts'
import { formatCount, plural, UNKNOWN } from '../system/text/format.ts'
import { fold, note, type Part, type Table } from './document.ts'

const MOST_UNFOLDED = 15
const MOST_ROWS = 300

/** Tables without the columns that hold no figure, and folded when they are long. */
export function tidy(parts: Part[], isFolded = false): Part[] {
  return parts.flatMap((part): Part[] => {
    if (part.kind === 'fold') return [{ ...part, parts: tidy(part.parts, true) }]
    if (part.kind !== 'table') return [part]
    const { length } = part.rows
    const shown = length > MOST_ROWS ? cut(part) : [withoutUnknown(part)]
    return length > MOST_UNFOLDED && !isFolded ? fold(`A table of ${plural(length, 'row')}`, shown) : shown
  })
}

function cut(table: Table): Part[] {
  const { rows, links, matters = () => false } = table
  const all = [...rows.keys()]
  const urgent = all.filter(matters)
  const kept = [...urgent, ...all.filter((row) => !matters(row))].slice(0, MOST_ROWS).sort((x, y) => x - y)
  const which =
    urgent.length > MOST_ROWS
      ? `Of those left out, ${formatCount(urgent.length - MOST_ROWS)} also show trouble or a difference.`
      : urgent.length > 0 && 'They include every row that shows trouble or a difference.'
  return [
    withoutUnknown({
      ...table,
      rows: kept.map((row) => rows[row] ?? []),
      links: links && ((row) => links(kept[row] ?? row)),
    }),
    note(sentences(`These are ${MOST_ROWS} of ${formatCount(rows.length)} rows.`, which, 'summary.json has them all.')),
  ]
}

function withoutUnknown(table: Table): Table {
  const { head, rows, words, links } = table
  const kept = [...head.keys()].filter((column) => rows.some((row) => row[column] !== UNKNOWN && row[column] !== ''))
  const pick = <Cell>(row: Cell[]): Cell[] => row.filter((_, column) => kept.includes(column))
  return {
    kind: 'table',
    head: pick(head),
    rows: rows.map(pick),
    words: kept.flatMap((column, index) => (words.includes(column) ? [index] : [])),
    links: links && ((row) => pick(links(row))),
  }
}
