import { library } from '../../../system/libraries.ts'
import { fieldNamed } from '../fields.ts'
import { Malformed, type TaskFormat } from '../format.ts'
import { readYaml } from './yaml.ts'

/** Spreadsheets choose one by their language. */
const DELIMITERS = [',', ';', '\t']

/** A row for each task, below a header. Titles above the header and empty rows are passed over. */
export const readCsv: TaskFormat = (text) => {
  const lines = text.split('\n')
  const headerAt = lines.findIndex((line) => delimiterOf(line) !== undefined)
  const delimiter = delimiterOf(lines[headerAt] ?? '')
  if (delimiter === undefined)
    throw new Malformed(1, 'No header was found. It needs a column named prompt, and one for a check, such as answer.')
  const [header, ...rows] = readRecords(lines.slice(headerAt).join('\n'), delimiter, headerAt)
  const names = header?.cells.map((name) => name.trim()) ?? []
  const twice = names.find((name, index) => name !== '' && names.indexOf(name) !== index)
  if (twice) throw new Malformed(headerAt + 1, `Two columns are named "${twice}". Remove one.`)

  // Some exports repeat the header on each page.
  const isTask = ({ cells }: (typeof rows)[number]): boolean =>
    cells.some((cell, index) => cell.trim() !== '' && cell.trim() !== names[index])
  return rows.filter(isTask).map(({ cells, line }) => {
    const filled = cells
      .map((cell, index): [string, string] => [names[index] ?? '', cell.trim()])
      .filter(([, cell]) => cell !== '')
    const stray = filled.find(([name]) => name === '')
    if (stray)
      throw new Malformed(
        line,
        `"${stray[1]}" is in no named column. Put a value with "${delimiter}" in it in double quotes.`,
      )
    return {
      value: Object.fromEntries(filled.map(([name, cell]) => [name, readCell(name, cell, line)])),
      lineOf: ([name]) => (name === undefined || fieldNamed(String(name)) ? line : headerAt + 1),
    }
  })
}

/** The delimiter with which a line is a header. */
function delimiterOf(line: string): string | undefined {
  return DELIMITERS.find((delimiter) => {
    const cells = line
      .split(delimiter)
      .map((cell) => cell.replaceAll('"', '').trim())
      .filter(Boolean)
    return cells.length > 1 && cells.some((cell) => fieldNamed(cell) === 'prompt' || cell.startsWith('__expected'))
  })
}

function readRecords(text: string, delimiter: string, linesBefore: number): { cells: string[]; line: number }[] {
  const { CsvError, parse } = library('csv-parse/sync')
  const records: { cells: string[]; line: number }[] = []
  let line = linesBefore + 1
  const keep = (cells: string[], { lines }: { lines: number }): null => {
    records.push({ cells, line })
    line = linesBefore + lines + 1
    return null
  }
  try {
    parse(text, { delimiter, relax_column_count: true, relax_quotes: true, ltrim: delimiter !== '\t', on_record: keep })
    return records
  } catch (error) {
    if (!(error instanceof CsvError)) throw error
    throw new Malformed(
      line,
      `It is not valid CSV (${error.message.split(':')[0]}). Check the double quotes from this line on.`,
    )
  }
}

function readCell(name: string, cell: string, line: number): unknown {
  const field = fieldNamed(name) ?? ''
  // One command or message may stand by itself, and need not be valid YAML.
  const isList = ['commands', 'followUps'].includes(field) && /^([[{]|- )/.test(cell)
  if (!isList && !['before', 'calls', 'after'].includes(field)) return cell
  try {
    return readYaml(cell).map(({ value }) => value)
  } catch (error) {
    if (!(error instanceof Malformed)) throw error
    throw new Malformed(
      line,
      `${name} must hold a list in YAML or JSON, such as ${isList ? '["first", "second"]' : '[{ tool: get_order, input: { id: 7 } }]'}.`,
    )
  }
}
