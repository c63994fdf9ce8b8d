import { formatCount, plural, UNKNOWN } from '../text/format.ts'
import { fold, note, type Part, type Table } from './document.ts'

const MOST_UNFOLDED = 15
/** GitHub refuses a job summary of over 1 MiB. */
const MOST_ROWS = 300

/** Tables without the columns that hold no figure, and folded when they are long. */
export function tidy(parts: Part[], isFolded = false): Part[] {
  return parts.flatMap((part): Part[] => {
    if (part.kind === 'fold') return [{ ...part, parts: tidy(part.parts, true) }]
    if (part.kind !== 'table') return [part]
    const { length } = part.rows
    const shown = [
      withoutUnknown({ ...part, rows: part.rows.slice(0, MOST_ROWS) }),
      ...(length > MOST_ROWS ? [note(`summary.json has ${formatCount(length - MOST_ROWS)} more.`)] : []),
    ]
    return length > MOST_UNFOLDED && !isFolded ? fold(`A table of ${plural(length, 'row')}`, shown) : shown
  })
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
