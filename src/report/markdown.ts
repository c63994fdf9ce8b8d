import { sum } from 'd3-array'
import { escapeUTF8 } from 'entities/escape'
import { oneLine, printable } from '../system/text/format.ts'
import type { Document, Finding, Part, Table } from './document.ts'

/** GitHub refuses a job summary of over 1 MiB, and then shows none of it. */
const MOST_BYTES = 1_000_000

export function renderMarkdown({ title, opening, sections }: Document): string {
  const parts = sections.flatMap((section) => [`## ${inline(section.title)}`, ...section.parts])
  const blocks = [`# ${inline(title)}`, ...opening, ...parts].map((part) =>
    typeof part === 'string' ? { text: part } : { text: renderPart(part), fold: part.kind === 'fold' && part.title },
  )
  let excess = sum(blocks, ({ text }) => Buffer.byteLength(text) + 2) - MOST_BYTES
  for (const one of blocks.toReversed()) {
    if (excess <= 0 || !one.fold) continue
    const stub = block(`${one.fold}: left out to keep this report under 1 MB. The figures are in the JSON output.`)
    excess -= Buffer.byteLength(one.text) - Buffer.byteLength(stub)
    one.text = stub
  }
  return `${blocks
    .map(({ text }) => text)
    .filter(Boolean)
    .join('\n\n')}\n`
}

function renderPart(part: Part): string {
  switch (part.kind) {
    case 'heading':
      return `### ${inline(part.text)}`
    case 'lead':
      return `**${inline(part.text)}** ${inline(part.aside ?? '')}`.trim()
    case 'text':
    case 'note':
      return block(part.text)
    case 'excerpt':
      return fenced(part.text)
    case 'list':
      return part.items.map((item) => `- ${block(item)}`).join('\n')
    case 'warnings':
      return part.items.map((item) => `> **Warning:** ${inline(item)}`).join('\n>\n')
    case 'findings':
      return part.findings.map(renderFinding).join('\n')
    case 'fold':
      return [
        `<details><summary>${escapeUTF8(oneLine(part.title))}</summary>`,
        ...part.parts.map(renderPart),
        '</details>',
      ]
        .filter(Boolean)
        .join('\n\n')
    case 'chart':
      return `![${inline(part.title)}](charts/${part.name}.svg)`
    case 'table':
      return renderTable(part)
  }
}

function renderFinding({ label, status, text, detail = '' }: Finding): string {
  return `- **${inline(`${label}: ${status}.`)}** ${inline(`${text} ${detail}`)}`
}

function renderTable({ head, rows, words }: Table): string {
  const line = (cells: string[]): string => `| ${cells.join(' | ')} |`
  const rule = head.map((_, column) => (words.includes(column) ? '---' : '--:'))
  return [line(head.map(inline)), line(rule), ...rows.map((row) => line(row.map(inline)))].join('\n')
}

/** Text that can start no markup, HTML or automatic link. An underscore inside a word starts nothing. */
function inline(text: string): string {
  return oneLine(text)
    .trim()
    .replace(/[\\`*[\]<>|&~$#]|@(?=\S*\.)|(?<![a-z\d])_|_(?![a-z\d])|:(?=\/\/)|(?<=www)\./gi, '\\$&')
}

/** At the start of a line, more characters mean something. */
function block(text: string): string {
  return inline(text)
    .replace(/^[-+=]/, '\\$&')
    .replace(/^(\d+)([.)])(?= |$)/, '$1\\$2')
}

function fenced(text: string): string {
  const fence = '`'.repeat(Math.max(2, ...(text.match(/`+/g) ?? []).map(({ length }) => length)) + 1)
  return `${fence}text\n${printable(text)}\n${fence}`
}
