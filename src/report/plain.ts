import { max, sum } from 'd3-array'
import { clip, oneLine } from '../system/text/format.ts'
import type { Document, Finding, Part, Table } from './document.ts'

/** A document for a terminal `width` columns wide. No character of it can move the cursor. It has no charts. */
export function renderPlain({ opening, sections }: Document, width: number): string {
  const blocks = [
    ...opening.map((part) => renderPart(part, width)),
    ...sections.flatMap(({ title, parts }) => [
      `${clip(oneLine(title), width)}\n${'='.repeat(Math.min(title.length, width))}`,
      ...parts.map((part) => renderPart(part, width)),
    ]),
  ]
  return blocks.filter(Boolean).join('\n\n')
}

function renderPart(part: Part, width: number): string {
  const items = (lines: string[]): string => lines.map((line) => wrap(line, width, '  ')).join('\n')
  switch (part.kind) {
    case 'heading':
      return wrap(`${part.text}:`, width)
    case 'lead':
      return wrap(`${part.text} ${part.aside ?? ''}`, width)
    case 'text':
    case 'note':
      return wrap(part.text, width)
    case 'excerpt':
      return items(part.text.split('\n'))
    case 'list':
      return part.items.map((item) => `- ${wrap(item, width - 2).replaceAll('\n', '\n  ')}`).join('\n')
    case 'warnings':
      return items(part.items.map((item) => `Warning: ${item}`))
    case 'findings':
      return items(part.findings.map(findingLine))
    case 'table':
      return renderTable(part, width)
    case 'fold':
      return part.parts.map((inner) => renderPart(inner, width)).join('\n\n')
    case 'chart':
      return ''
  }
}

/** The first column gives way when the table is too wide. */
function renderTable({ head, rows, words }: Table, width: number): string {
  const lines = [head, ...rows].map((row) => row.map(oneLine))
  const widths = head.map((_, column) => max(lines, (row) => row[column]?.length) ?? 0)
  widths[0] = Math.min(widths[0] ?? 0, Math.max(12, width - sum(widths.slice(1), (size) => size + 2)))
  const cell = (text: string, column: number): string =>
    clip(text, widths[column] ?? 0)[words.includes(column) ? 'padEnd' : 'padStart'](widths[column] ?? 0)
  return lines.map((row) => row.map(cell).join('  ').trimEnd()).join('\n')
}

export function wrap(text: string, width: number, indent = ''): string {
  const line = oneLine(text).trim()
  if (line.length <= width) return line
  const room = width - indent.length
  return (line.match(new RegExp(`\\S.{0,${room - 1}}(?=\\s|$)|\\S{${room}}`, 'g')) ?? []).join(`\n${indent}`)
}

export function findingLine({ label, status, text }: Finding): string {
  return `${label}: ${status}. ${text}`
}
