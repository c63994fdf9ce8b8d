import { html } from 'hono/html'
import { COLOURS, type Mark, PLOT_RANGE, type RowChart } from '../charts/rows.ts'
import { linked, type Markup } from './link.ts'

/** A chart whose words are the page's own, so that they keep their size and wrap on a narrow screen. */
export function renderChart({ title, subtitle, scale, ticks, band, groups }: RowChart): Markup {
  const [left, right] = PLOT_RANGE
  const share = (value: number): number => (100 * (scale(value) - left)) / (right - left)
  const x = (value: number): number => Number(Math.min(100, Math.max(0, share(value))).toFixed(1))
  const rule = (kind: string, value: number) =>
    html`<line class="${kind}" x1="${x(value)}%" x2="${x(value)}%" y2="22"/>`
  const backdrop = html`${[
    band &&
      html`<rect x="${x(band.span[0])}%" width="${(x(band.span[1]) - x(band.span[0])).toFixed(1)}%" height="22"/>`,
    ticks.map(({ value }) => rule('grid', value)),
    band && rule('level', band.line),
  ]}`
  const bar = (span: Mark['thin'], width: number) =>
    span && html`<line x1="${x(span[0])}%" x2="${x(span[1])}%" y1="11" y2="11" stroke-width="${width}"/>`
  // An arrow says that the interval goes on beyond the axis.
  const arrows = ({ thin }: Mark) =>
    thin && [
      share(thin[0]) < -0.1 && html`<path d="M6 7l-6 4 6 4"/>`,
      share(thin[1]) > 100.1 && html`<svg x="100%"><path d="M-6 7l6 4-6 4"/></svg>`,
    ]
  const row = (mark: Mark) =>
    html`<div><span>${mark.label}</span><svg aria-hidden="true" class="${mark.colour === null ? '' : `c${mark.colour % COLOURS}`}">${backdrop}${bar(mark.thin, 1.5)}${bar(mark.thick, 6)}${arrows(mark)}<circle cx="${x(mark.point)}%" cy="11" r="3.5"/></svg><small>${linked(mark.text, mark.trials)}</small></div>`
  const body = groups.map(({ heading, marks }) => marks.length > 0 && html`<p>${heading}</p>${marks.map(row)}`)
  const axis = ticks.map(({ value, label }) => html`<text x="${x(value)}%" y="15">${label}</text>`)
  return html`<figure><figcaption><b>${title}</b> <small>${subtitle}</small></figcaption>${body}<div><span></span><svg aria-hidden="true">${axis}</svg></div></figure>`
}
