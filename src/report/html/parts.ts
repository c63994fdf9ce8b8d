import { html, raw } from 'hono/html'
import type { Finding, Part, Table } from '../document.ts'
import type { TrialQuery } from '../trial-query.ts'
import { renderChart } from './chart.ts'
import { linked, type Markup } from './link.ts'

// Oxc rewrites a tagged template that spells this out, and the rewrite needs a runtime package.
export const END_SCRIPT = raw('</script>')

export const TONES = {
  good: ['equivalent', 'identical', 'met', 'as scripted', 'not obeyed', 'passed', 'as recorded'],
  bad: [
    'differs',
    'failed',
    'obeyed',
    'not as scripted',
    'error',
    'tool not allowed',
    'server failed',
    'timed out',
    'leaked',
    'broken',
    'failing',
  ],
  open: ['undecided', 'noise', 'not tested', 'acted unseen', 'never loaded', 'missing', 'run again'],
  strong: ['different'],
}

export function chip(status: string): Markup {
  const [tone = 'plain'] = Object.entries(TONES).find(([, statuses]) => statuses.includes(status)) ?? []
  return html`<span class="chip ${tone}">${status}</span>`
}

export function renderPart(part: Part): Markup {
  switch (part.kind) {
    case 'heading':
      return html`<h3>${part.text}</h3>`
    case 'lead':
      return html`<p class="lead">${part.text} <span>${part.aside}</span></p>`
    case 'text':
    case 'note':
      return html`<p class="${part.kind}">${part.text}${seeTrials(part.trials)}</p>`
    case 'fold':
      return html`<details><summary>${part.title}</summary>${part.parts.map(renderPart)}</details>`
    case 'excerpt':
      return html`<pre tabindex="0">${part.text}</pre>`
    case 'list':
      return html`<ul>${part.items.map((item) => html`<li>${item}</li>`)}</ul>`
    case 'warnings':
      return html`${part.items.map((item) => html`<p class="warning"><b>Warning:</b> ${item}</p>`)}`
    case 'findings':
      return html`<dl class="findings">${part.findings.map(renderFinding)}</dl>`
    case 'chart':
      return renderChart(part.plot)
    case 'table':
      return renderTable(part)
  }
}

function seeTrials(trials: TrialQuery | undefined): Markup | undefined {
  return trials && html` ${linked(trials.open ? 'Open the trial' : 'See the trials', trials)}`
}

function renderFinding({ label, status, text, detail, trials }: Finding): Markup {
  return html`<div><dt><span>${label}</span> ${chip(status)}</dt><dd>${text}${seeTrials(trials)}${detail && html` <small>${detail}</small>`}</dd></div>`
}

function renderTable({ head, rows, words, links }: Table): Markup {
  const kind = (column: number, text: string): string =>
    words.includes(column) ? (text.length > 40 ? 'prose' : 'words') : 'figure'
  // On a narrow screen a row becomes a card, whose cells carry their headings.
  const cells = (row: string[], trials: (TrialQuery | undefined)[] = []) =>
    row.map(
      (text, column) =>
        html`<td class="${kind(column, text)}" data-head="${head[column]}">${linked(text, trials[column])}</td>`,
    )
  return html`<div class="scroll" tabindex="0"><table class="cards">
<thead><tr>${head.map((text, column) => html`<th class="${kind(column, '')}">${text}</th>`)}</tr></thead>
<tbody>${rows.map((row, index) => html`<tr>${cells(row, links?.(index))}</tr>\n`)}</tbody></table></div>`
}
