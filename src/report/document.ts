import { formatCount } from '../system/text/format.ts'
import type { Chart } from './charts/rows.ts'

// A report before it has a format. Every string is plain text, so each renderer escapes in one place.

import type { TrialQuery } from './trial-query.ts'

export interface Finding {
  label: string
  status: string
  /** The answer, in a plain sentence. */
  text: string
  /** The figures behind it. */
  detail?: string
  trials?: TrialQuery
}

export interface Table {
  kind: 'table'
  head: string[]
  rows: string[][]
  /** The columns that hold words. The others hold figures, and align right. */
  words: number[]
  /** Whether a reader must act on a row. A table that is cut keeps those rows. */
  matters?(row: number): boolean
  /** The trials behind each cell of a row. */
  links?(row: number): (TrialQuery | undefined)[]
}

export type Part =
  | { kind: 'lead'; text: string; aside?: string }
  | { kind: 'heading' | 'excerpt'; text: string }
  | { kind: 'text' | 'note'; text: string; trials?: TrialQuery }
  | { kind: 'fold'; title: string; parts: Part[] }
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
export const fold = (title: string, parts: Part[]): Part[] => (parts.length > 0 ? [{ kind: 'fold', title, parts }] : [])
export const note = (text: string): Part => ({ kind: 'note', text })

export function unfolded(parts: Part[]): Part[] {
  return parts.flatMap((part) => (part.kind === 'fold' ? unfolded(part.parts) : part))
}

export function chartPart(chart: Chart | null): Part[] {
  return chart ? [{ kind: 'chart', ...chart }] : []
}

export function listFindings(findings: Finding[], title?: string): Part[] {
  return findings.length === 0 ? [] : [...(title ? [heading(title)] : []), { kind: 'findings', findings }]
}

/** A count for a table, where a column of zeros is left out. */
export const ifAny = (count: number): string => (count === 0 ? '' : formatCount(count))

export interface Column<Row> {
  title: string
  read(row: Row): string
  words?: boolean
  /** The trials behind a cell. */
  link?(row: Row): TrialQuery | undefined
}

/** A table without its empty columns, or nothing when there are no rows. */
export function table<Row>(rows: Row[], columns: Column<Row>[], matters?: (row: Row) => boolean): Part[] {
  if (rows.length === 0) return []
  const filled = columns.filter(({ read }) => rows.some((row) => read(row) !== ''))
  return [
    {
      kind: 'table',
      head: filled.map(({ title }) => title),
      rows: rows.map((row) => filled.map(({ read }) => read(row))),
      words: filled.flatMap(({ words }, index) => (words ? [index] : [])),
      matters: matters && ((index) => rows.slice(index, index + 1).some(matters)),
      links: (index) => filled.map(({ link }) => rows.slice(index, index + 1).map((row) => link?.(row))[0]),
    },
  ]
}

export function words<Row>(title: string, read: (row: Row) => string, link?: Column<Row>['link']): Column<Row> {
  return { title, read, link, words: true }
}

export function figures<Row>(title: string, read: (row: Row) => string, link?: Column<Row>['link']): Column<Row> {
  return { title, read, link }
}
