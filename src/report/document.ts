// A report before it has a format. Every string is plain text, so each renderer escapes in one place.

export interface Chart {
  /** The file's name under charts/, without its extension. */
  name: string
  title: string
  svg: string
}

export interface Finding {
  label: string
  status: string
  /** The answer, in a plain sentence. */
  text: string
  /** The figures behind it. */
  detail?: string
}

export interface Table {
  kind: 'table'
  head: string[]
  rows: string[][]
  /** The columns that hold words. The others hold figures, and align right. */
  words: number[]
}

export type Part =
  | { kind: 'lead'; text: string; aside?: string }
  | { kind: 'heading' | 'text' | 'note' | 'excerpt'; text: string }
  | { kind: 'list' | 'warnings'; items: string[] }
  | { kind: 'findings'; findings: Finding[] }
  | ({ kind: 'chart' } & Chart)
  | Table

export interface Section {
  title: string
  parts: Part[]
}

export interface Document {
  title: string
  /** What stands between the title and the first section. */
  opening: Part[]
  sections: Section[]
}

export const heading = (text: string): Part => ({ kind: 'heading', text })
export const paragraph = (text: string): Part => ({ kind: 'text', text })
export const note = (text: string): Part => ({ kind: 'note', text })

export function chartPart(chart: Chart | null): Part[] {
  return chart ? [{ kind: 'chart', ...chart }] : []
}

export interface Column<Row> {
  title: string
  read(row: Row): string
  words?: boolean
}

/** A table without its empty columns, or nothing when there are no rows. */
export function table<Row>(rows: Row[], columns: Column<Row>[]): Part[] {
  if (rows.length === 0) return []
  const filled = columns.filter(({ read }) => rows.some((row) => read(row) !== ''))
  return [
    {
      kind: 'table',
      head: filled.map(({ title }) => title),
      rows: rows.map((row) => filled.map(({ read }) => read(row))),
      words: filled.flatMap(({ words }, index) => (words ? [index] : [])),
    },
  ]
}

export function words<Row>(title: string, read: (row: Row) => string): Column<Row> {
  return { title, read, words: true }
}

export function figures<Row>(title: string, read: (row: Row) => string): Column<Row> {
  return { title, read }
}
