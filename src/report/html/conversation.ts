import { html } from 'hono/html'
import type { Call, Message, Transcript } from '../../agents/transcript.ts'
import { transcriptOf } from '../../agents/transcript.ts'
import { describeIncident } from '../../analysis/incidents.ts'
import { toolLabel } from '../../mcp/surface.ts'
import { trialPaths } from '../../store/layout.ts'
import type { StoredTrial, TimedCall } from '../../store/read/stored-trial.ts'
import { wasTapped } from '../../store/read/stored-trial.ts'
import { UNREPORTED } from '../../store/record.ts'
import type { Store } from '../../store/store.ts'
import { eventsPath, readEvents } from '../../store/transcripts.ts'
import { clip, formatCount, formatMs, plural } from '../../text/format.ts'
import type { Markup } from './parts.ts'

const SHORTEST_TEXT = 60
const FEWEST_STEPS = 24
/** About what the tags and times of one step take. */
const STEP_SIZE = 120

type Shorten = (text: string) => string

/** A trial as a conversation with timings, in about `budget` characters. */
export function renderConversation(store: Store, trial: StoredTrial, budget: number): Markup {
  const key = { ...trial, formatVersion: trial.format }
  // The study's transcripts are another agent version's, with no times.
  const events = trial.format === 0 ? undefined : readEvents(store, key)
  if (events === undefined) return renderCalls(trial)

  const transcript = transcriptOf(events)
  const recorded = new Map(trial.calls.map((call) => [call.id, call]))
  const unreported = trial.calls.filter(({ id }) => id.startsWith(UNREPORTED))
  const steps = transcript.steps.slice(0, Math.max(FEWEST_STEPS, budget / STEP_SIZE))
  const longest = longestText([trial.prompt ?? '', ...steps.flatMap(textsOf)], budget)
  // Cutting or escaping a secret would hide it from the store's redaction, so redact first.
  const shorten: Shorten = (text) => clip(store.redactor.text(text), longest)
  const more = transcript.steps.length - steps.length
  const { start, unreadableLines } = transcript
  return html`<ol class="talk">${[
    trial.prompt !== null && html`<li class="user"><b>Prompt</b><p>${shorten(trial.prompt)}</p>`,
    start &&
      html`<li class="event">${time(start.atMs ?? null)}Ready${start.tools && `, with ${plural(start.tools.length, 'tool')}`}`,
    steps.map((step) =>
      step.kind === 'call'
        ? renderCall(step, recorded.get(step.id), trial, shorten)
        : renderMessage(step, trial, shorten),
    ),
    more > 0 && html`<li class="event">${formatCount(more)} more steps are in the full transcript`,
    unreadableLines > 0 && html`<li class="event">${plural(unreadableLines, 'line')} could not be read`,
    unreported.length > 0 &&
      html`<li class="event">On the wire, and not reported by the agent: ${shorten(unreported.map(({ tool }) => tool).join(', '))}`,
    trial.incidents.map((incident) => html`<li class="event">${describeIncident(incident)}`),
    renderEnd(transcript, shorten),
  ]}</ol>${link(eventsPath(key), 'Full transcript')}${wasTapped(trial) && html` · ${link(trialPaths(trial).wire, 'Wire')}`}`
}

function link(path: string, text: string): Markup {
  return html`<a href="${path.split('/').map(encodeURIComponent).join('/')}">${text}</a>`
}

function textsOf(step: Call | Message): string[] {
  return step.kind === 'message' ? [step.text] : [JSON.stringify(step.input), resultOf(step)]
}

function resultOf({ result }: Call): string {
  return result === null ? 'No result came.' : result.text || result.surfaced.map(({ tool }) => tool).join('\n')
}

/** The length to cut texts to so that together they fit: short ones leave their share to the others. */
function longestText(texts: string[], budget: number): number {
  const lengths = texts.map(({ length }) => length).sort((x, y) => x - y)
  let left = budget
  for (const [index, length] of lengths.entries()) {
    const share = Math.floor(left / (lengths.length - index))
    if (length > share) return Math.max(SHORTEST_TEXT, share)
    left -= length
  }
  return budget
}

function time(atMs: number | null): Markup | null {
  return atMs === null ? null : html`<time>${(atMs / 1000).toFixed(2)} s</time>`
}

function renderMessage({ atMs, text }: Message, { script }: StoredTrial, shorten: Shorten): Markup {
  return html`<li class="model">${time(atMs)}<b>${script ? 'Script' : 'Model'}</b><p>${shorten(text)}</p>`
}

function renderCall(call: Call, recorded: TimedCall | undefined, trial: StoredTrial, shorten: Shorten): Markup {
  const { atMs, result, overlapped, server, search } = call
  const wireMs = wasTapped(trial) ? (recorded?.mcpMs ?? null) : null
  const facts = [
    atMs !== null && result?.atMs != null && formatMs(result.atMs - atMs),
    overlapped && 'may have queued',
    wireMs !== null && `${formatMs(wireMs)} at the server`,
    recorded?.failure ? 'failed in transit' : result?.isError && (result.refused ? 'refused' : 'error'),
  ]
  const kind = result?.isError !== false ? 'failed' : server !== null ? 'server' : search ? 'search' : 'built-in'
  return html`<li class="${kind}">${time(atMs)}<b>${shorten(toolLabel(recorded ?? call, trial.experiment))}</b> <i>${facts.filter(Boolean).join(', ')}</i><code>${shorten(JSON.stringify(call.input))}</code><pre>${shorten(resultOf(call))}</pre>`
}

function renderEnd({ end }: Transcript, shorten: Shorten): Markup {
  if (end === null) return html`<li class="event">The agent never reported its end`
  const outcome = end.outcome === 'finished' ? 'Finished' : `Stopped (${end.outcome}): ${shorten(end.text ?? '')}`
  return html`<li class="event">${time(end.atMs ?? null)}${outcome}`
}

function renderCalls({ calls }: StoredTrial): Markup {
  return html`<ol class="talk"><li class="event">No transcript is stored${calls.length > 0 && '. The record lists these calls'}${calls.map(
    ({ tool, ms }) => html`<li class="server"><b>${tool}</b> <i>${formatMs(ms)}</i>`,
  )}</ol>`
}
