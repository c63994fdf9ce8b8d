import { html, raw } from 'hono/html'
import type { Finding, Part, Table } from '../document.ts'

export type Markup = ReturnType<typeof html>

// Oxc rewrites a tagged template that spells this out, and the rewrite needs a runtime package.
export const END_SCRIPT = raw('</script>')

const TONES = {
  good: ['equivalent', 'identical', 'met', 'as scripted', 'not obeyed', 'passed', 'as recorded'],
  bad: [
    'differs',
    'failed',
    'obeyed',
    'not as scripted',
    'error',
    'off-surface',
    'server failed',
    'timed out',
    'leaked',
  ],
  open: ['undecided', 'noise', 'not tested', 'acted unseen', 'missing'],
  strong: ['different'],
}

export function chip(status: string, text = status): Markup {
  const [tone = 'plain'] = Object.entries(TONES).find(([, statuses]) => statuses.includes(status)) ?? []
  return html`<span class="chip ${tone}">${text}</span>`
}

export function renderPart(part: Part): Markup {
  switch (part.kind) {
    case 'heading':
      return html`<h3>${part.text}</h3>`
    case 'lead':
      return html`<p class="lead">${part.text} <span>${part.aside}</span></p>`
    case 'text':
    case 'note':
      return html`<p class="${part.kind}">${part.text}</p>`
    case 'excerpt':
      return html`<pre>${part.text}</pre>`
    case 'list':
      return html`<ul>${part.items.map((item) => html`<li>${item}</li>`)}</ul>`
    case 'warnings':
      return html`${part.items.map((item) => html`<p class="warning"><b>Warning:</b> ${item}</p>`)}`
    case 'findings':
      return html`<dl class="findings">${part.findings.map(renderFinding)}</dl>`
    case 'chart':
      return html`<figure class="scroll" tabindex="0">${raw(part.svg)}</figure>`
    case 'table':
      return renderTable(part)
  }
}

function renderFinding({ label, status, text, detail }: Finding): Markup {
  return html`<div><dt><span>${label}</span> ${chip(status)}</dt><dd>${text}${detail && html` <small>${detail}</small>`}</dd></div>`
}

function renderTable({ head, rows, words }: Table): Markup {
  const kind = (column: number, text: string): string =>
    words.includes(column) ? (text.length > 40 ? 'prose' : 'words') : 'figure'
  const cells = (row: string[]) => row.map((text, column) => html`<td class="${kind(column, text)}">${text}</td>`)
  return html`<div class="scroll" tabindex="0"><table>
<thead><tr>${head.map((text, column) => html`<th class="${kind(column, '')}">${text}</th>`)}</tr></thead>
<tbody>${rows.map((row) => html`<tr>${cells(row)}</tr>\n`)}</tbody></table></div>`
}
