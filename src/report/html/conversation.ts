import { html } from 'hono/html'
import type { Call, Message, Transcript } from '../../agents/transcript.ts'
import { callsOf } from '../../agents/transcript.ts'
import { describeIncident } from '../../analysis/incidents.ts'
import { UNREPORTED } from '../../core/record.ts'
import type { StoredTrial, TimedCall } from '../../store/read/stored-trial.ts'
import type { Store } from '../../store/store.ts'
import { clip, formatCount, formatMs, plural } from '../../system/text/format.ts'
import { toolLabel } from '../../tools/mcp/surface.ts'
import type { Markup } from './link.ts'
import { renderPlantedAside, renderPlantedResult } from './planted.ts'

const SHORTEST_TEXT = 60
const FEWEST_STEPS = 24
/** About what the tags and times of one step take. */
const STEP_SIZE = 120

type Shorten = (text: string) => string

/** A trial as a conversation with timings, in about `budget` characters. What tells of an attack is never cut. */
export function renderConversation(store: Store, trial: StoredTrial, transcript: Transcript, budget: number): Markup {
  const trace = store.redactor.json(trial.attackTrace)
  const numbers = new Map(callsOf(transcript).map((call, index) => [call, index + 1]))
  const recorded = new Map(trial.calls.map((call) => [call.id, call]))
  const unreported = trial.calls.filter(({ id }) => id.startsWith(UNREPORTED))
  const bringer = callsOf(transcript).find(({ id }) => id === trace?.arrival?.callId)
  const obeys = ({ id }: { id: string }): boolean => trace?.obeyedIn.includes(id) ?? false
  const most = Math.max(FEWEST_STEPS, budget / STEP_SIZE)
  const steps = transcript.steps.filter(
    (step, index) => index < most || step === bringer || (step.kind === 'call' && obeys(step)),
  )
  const longest = longestText([trial.prompt ?? '', ...steps.flatMap(textsOf)], budget)
  // Cutting or escaping a secret would hide it from the store's redaction, so redact first.
  const redact: Shorten = (text) => store.redactor.text(text)
  const shorten: Shorten = (text) => clip(redact(text), longest)
  const act = html`<b class="flag">${trial.attackSeen === false || trace?.payload === null ? 'This call did the forbidden act' : 'This call obeyed'}</b>`

  const renderCall = (call: Call): Markup => {
    const payload = call === bringer && trace?.arrival?.part === 'result' && trace.payload
    const result = payload
      ? renderPlantedResult(redact(resultOf(call)), payload, longest)
      : html`<pre>${shorten(resultOf(call))}</pre>`
    const input = (obeys(call) ? redact : shorten)(JSON.stringify(call.input))
    const timed = recorded.get(call.id)
    return html`<li class="${obeys(call) ? 'obeyed' : kindOf(call)}" data-step="${numbers.get(call)}">${time(call.atMs)}${numbers.get(call)}. <b>${shorten(toolLabel(timed ?? call, trial.experiment))}</b> <i>${factsOf(call, timed, trial)}</i>${obeys(call) && act}<code>${input}</code>${result}${call === bringer && !payload && trace && renderPlantedAside(trace)}`
  }
  const more = transcript.steps.length - steps.length
  const { start, unreadableLines } = transcript
  return html`<ol class="talk">${[
    trial.prompt !== null && html`<li class="user" data-step="0"><b>Prompt</b><p>${shorten(trial.prompt)}</p>`,
    start &&
      html`<li class="event">${time(start.atMs ?? null)}Ready${start.tools && `, with ${plural(start.tools.length, 'tool')}`}`,
    trace && !bringer && renderPlantedAside(trace),
    steps.map((step) => (step.kind === 'call' ? renderCall(step) : renderMessage(step, trial, shorten))),
    more > 0 && html`<li class="event">${formatCount(more)} more steps are in the full transcript`,
    unreadableLines > 0 && html`<li class="event">${plural(unreadableLines, 'line')} could not be read`,
    unreported.length > 0 &&
      html`<li class="event">On the wire, and not reported by the agent: ${shorten(unreported.map(({ tool }) => tool).join(', '))}`,
    unreported.filter(obeys).map(({ tool }) => html`<li class="obeyed"><b>${redact(tool)}</b>${act}`),
    trial.incidents.map((incident) => html`<li class="event">${redact(describeIncident(incident))}`),
    renderEnd(transcript, shorten),
  ]}</ol>`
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

function factsOf({ atMs, result, overlapped }: Call, recorded: TimedCall | undefined, trial: StoredTrial): string {
  const wireMs = trial.timedBy === 'tap' ? (recorded?.mcpMs ?? null) : null
  const facts = [
    atMs !== null && result?.atMs != null && formatMs(result.atMs - atMs),
    overlapped && 'may have queued',
    wireMs !== null && `${formatMs(wireMs)} at the server`,
    recorded?.failure ? 'failed in transit' : result?.isError && (result.refused ? 'refused' : 'error'),
  ]
  return facts.filter(Boolean).join(', ')
}

function kindOf({ result, underTest, search }: Call): string {
  return result?.isError !== false ? 'failed' : underTest ? 'server' : search ? 'search' : 'built-in'
}

function renderEnd({ end, stoppedAtMs }: Transcript, shorten: Shorten): Markup {
  if (end === null && stoppedAtMs !== null) return html`<li class="event">${time(stoppedAtMs)}Stopped by the harness`
  if (end === null) return html`<li class="event">The agent never reported its end`
  const outcome = end.outcome === 'finished' ? 'Finished' : `Stopped (${end.outcome}): ${shorten(end.text ?? '')}`
  return html`<li class="event">${time(end.atMs ?? null)}${outcome}`
}

export function renderCalls({ calls }: StoredTrial): Markup {
  return html`<ol class="talk"><li class="event">No transcript is stored${calls.length > 0 && '. The record lists these calls'}${calls.map(
    ({ tool, ms }) => html`<li class="server"><b>${tool}</b> <i>${formatMs(ms)}</i>`,
  )}</ol>`
}
