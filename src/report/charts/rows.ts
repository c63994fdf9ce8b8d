import { html, raw } from 'hono/html'
import { clip, oneLine } from '../../system/text/format.ts'
import type { TrialQuery } from '../trial-query.ts'

const WIDTH = 880
const [PLOT_LEFT, PLOT_RIGHT] = [270, 640]
const TOP = 62
const ROW_HEIGHT = 22
export const COLOURS = 5

/** The pixels that a chart's scale must map onto. */
export const PLOT_RANGE = [PLOT_LEFT, PLOT_RIGHT] as const

type Span = [low: number, high: number]

export interface Mark {
  label: string
  /** An arm's place in the definition, or null for grey. */
  colour: number | null
  point: number
  thin: Span | null
  thick: Span | null
  text: string
  trials?: TrialQuery
}

/** Rows of points and intervals over one horizontal axis. */
export interface RowChart {
  name: string
  title: string
  subtitle: string
  scale(value: number): number
  ticks: { value: number; label: string }[]
  /** A shaded range, and a line within it. */
  band?: { span: Span; line: number }
  groups: { heading: string; marks: Mark[] }[]
}

// The Okabe-Ito colours, which stay apart for colour-blind readers. A chart paints its own background, since a
// Markdown viewer's theme need not be the system's.
const STYLE = `
.chart{--bg:#fff;--ink:#1c2128;--soft:#59636e;--grid:#e2e6ea;--band:#dff2e4;--c0:#0072b2;--c1:#d55e00;--c2:#009e73;--c3:#b8578f;--c4:#a87400;font:12.5px system-ui,sans-serif}
@media (prefers-color-scheme:dark){.chart{--bg:#171c23;--ink:#e6edf3;--soft:#9ba6b2;--grid:#2b333d;--band:#1b3a29;--c0:#56b4e9;--c1:#f5924e;--c2:#3fcfa4;--c3:#e29cc4;--c4:#f0c94a}}
.chart text{fill:var(--ink)}.chart .soft{fill:var(--soft)}.chart .bold{font-weight:600}
.chart .paper{fill:var(--bg)}.chart .band{fill:var(--band)}.chart .grid{stroke:var(--grid)}.chart .line{stroke:var(--soft)}
.chart .mark{stroke:currentColor;color:var(--soft)}.chart circle{fill:var(--bg);stroke-width:2}
${Array.from({ length: COLOURS }, (_, index) => `.chart .c${index}{color:var(--c${index})}`).join('')}`

/** Null when there is nothing to draw. */
export function drawRows(chart: RowChart): Chart | null {
  const { name, title, subtitle, ticks, band } = chart
  const rows = chart.groups.flatMap(({ heading, marks }) => (marks.length === 0 ? [] : [heading, ...marks]))
  if (rows.length === 0) return null
  const x = (value: number): number =>
    Math.round(Math.min(PLOT_RIGHT, Math.max(PLOT_LEFT, chart.scale(value))) * 10) / 10
  const bottom = TOP + rows.length * ROW_HEIGHT
  const height = bottom + 34
  // Each group's heading may run across the plot, so rules are drawn row by row.
  const backdrop = (y: number) => [
    band && html`<path class="band" d="M${x(band.span[0])} ${y - 11}H${x(band.span[1])}v22H${x(band.span[0])}z"/>`,
    html`<path class="grid" d="${ticks.map(({ value }) => `M${x(value)} ${y - 11}v22`).join('')}"/>`,
    band && html`<path class="line" d="M${x(band.line)} ${y - 11}v22"/>`,
  ]
  const body = rows.map((row, index) => {
    const y = TOP + (index + 0.5) * ROW_HEIGHT
    if (typeof row === 'string') return html`<text class="bold" x="16" y="${y + 5}">${clip(oneLine(row), 110)}</text>\n`
    return html`${backdrop(y)}${drawMark(row, y, x, chart.scale)}\n`
  })
  const svg = html`<svg xmlns="http://www.w3.org/2000/svg" class="chart" viewBox="0 0 ${WIDTH} ${height}" width="${WIDTH}" height="${height}" role="img" aria-label="${oneLine(title)}">
<style>${raw(STYLE)}</style>
<rect class="paper" width="${WIDTH}" height="${height}" rx="8"/>
<text class="bold" x="16" y="27" font-size="15">${oneLine(title)}</text>
<text class="soft" x="16" y="47">${oneLine(subtitle)}</text>
${body}${ticks.map(({ value, label }) => html`<text class="soft" x="${x(value)}" y="${bottom + 17}" text-anchor="middle">${label}</text>`)}
</svg>
`
  return { name, title, svg: String(svg), plot: chart }
}

function drawMark(mark: Mark, y: number, x: RowChart['scale'], unclamped: RowChart['scale']) {
  const bar = (span: Span | null, width: number) =>
    span && html`<path d="M${x(span[0])} ${y}H${x(span[1])}" stroke-width="${width}"/>`
  const [low, high] = mark.thin ?? [mark.point, mark.point]
  // An arrow says that the interval goes on beyond the axis.
  const arrows = [
    unclamped(low) < PLOT_LEFT - 0.5 && html`<path d="M${PLOT_LEFT + 6} ${y - 4}l-6 4 6 4" fill="none"/>`,
    unclamped(high) > PLOT_RIGHT + 0.5 && html`<path d="M${PLOT_RIGHT - 6} ${y - 4}l6 4-6 4" fill="none"/>`,
  ]
  const colour = mark.colour === null ? '' : ` c${mark.colour % COLOURS}`
  return html`<text x="28" y="${y + 4}">${clip(oneLine(mark.label), 34)}</text><g class="mark${colour}">${bar(mark.thin, 1.5)}${bar(mark.thick, 6)}${arrows}<circle cx="${x(mark.point)}" cy="${y}" r="3.5"/></g><text class="soft" x="${PLOT_RIGHT + 14}" y="${y + 4}">${mark.text}</text>`
}

export interface Chart {
  /** The file's name under charts/, without its extension. */
  name: string
  title: string
  svg: string
  /** What the file shows, for a page to lay out at its own width. */
  plot: RowChart
}
