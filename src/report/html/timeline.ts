import { sum } from 'd3-array'
import { html } from 'hono/html'
import { callsOf, lengthOf, type Transcript } from '../../agents/transcript.ts'
import { formatMs } from '../../system/text/format.ts'
import type { Markup } from './link.ts'

type Span = [fromMs: number, toMs: number]

const SHORTEST_HOLD_MS = 1

/** Where a trial's time went, on an axis of `axisMs` that it shares with the other arms. */
export function renderTimeline(
  transcript: Transcript,
  holds: Span[],
  axisMs: number,
  isScripted: boolean,
): Markup | null {
  const endMs = lengthOf(transcript)
  if (!endMs) return null
  const readyMs = Math.min(transcript.start?.atMs ?? endMs, endMs)
  const calls = callsOf(transcript)
  const spansOf = (some: typeof calls): Span[] =>
    some.flatMap(({ atMs, result }): Span[] => (atMs === null ? [] : [[atMs, Math.min(result?.atMs ?? endMs, endMs)]]))
  const waits = joined(spansOf(calls.filter(({ underTest }) => underTest)))
  const held = waits.flatMap(([from, to]) =>
    joined(holds.map(([start, end]): Span => [Math.max(from, start), Math.min(to, end)])).filter(
      ([start, end]) => end - start >= SHORTEST_HOLD_MS,
    ),
  )
  const served = waits.flatMap(([from, to]): Span[] => {
    const within = held.filter(([start, end]) => start >= from && end <= to)
    return within.length > 0 ? gapsIn(within, [from, to]) : [[from, to]]
  })
  const lanes: [kind: string, label: string, spans: Span[]][] = [
    ['start', 'Start-up', [[0, readyMs]]],
    ['model', isScripted ? 'Script and agent' : 'Model', gapsIn(joined(spansOf(calls)), [readyMs, endMs])],
    ['server', 'Server calls', served],
    ['held', 'Held by the harness', held],
    ['own', "Agent's tools", joined(spansOf(calls.filter(({ underTest }) => !underTest)))],
  ]
  const shown = lanes.filter(([, , spans]) => spans.length > 0)
  const paths = shown.map(([kind, , spans]) => {
    // The shortest call must still show.
    const width = ([from, to]: Span): number => Math.max(2, Math.round((1000 * (to - from)) / axisMs))
    const path = spans.map((span) => `M${Math.round((1000 * span[0]) / axisMs)} 1h${width(span)}`).join('')
    return html`<path class="${kind}" d="${path}"/>`
  })
  const legend = shown.map(
    ([kind, label, spans]) => html`<i class="${kind}">${label} ${formatMs(sum(spans, ([from, to]) => to - from))}</i> `,
  )
  const retries =
    transcript.waitedMs > 0 && `The model's time includes ${formatMs(transcript.waitedMs)} of waits to retry.`
  return html`<p class="timeline"><svg aria-hidden="true" viewBox="0 0 1000 2" preserveAspectRatio="none">${paths}</svg>${legend}${retries}</p>`
}

/** Calls that overlap count once. */
function joined(spans: Span[]): Span[] {
  const all: Span[] = []
  for (const [from, to] of spans.filter(([from, to]) => to >= from).sort((x, y) => x[0] - y[0])) {
    const last = all.at(-1)
    if (last && from <= last[1]) last[1] = Math.max(last[1], to)
    else all.push([from, to])
  }
  return all
}

function gapsIn(spans: Span[], [from, to]: Span): Span[] {
  const starts = [from, ...spans.map(([, end]) => Math.max(from, end))]
  return starts.map((start, index): Span => [start, spans[index]?.[0] ?? to]).filter(([start, end]) => end > start)
}
