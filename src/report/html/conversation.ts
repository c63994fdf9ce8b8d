import { html } from 'hono/html'
import type { Call, Message, Transcript } from '../../agents/transcript.ts'
import { describeIncident } from '../../analysis/incidents.ts'
import { UNREPORTED } from '../../core/record.ts'
import type { StoredTrial, TimedCall } from '../../store/read/stored-trial.ts'
import type { Store } from '../../store/store.ts'
import { longestThatFits } from '../../system/lists.ts'
import { clip, formatMs, plural } from '../../system/text/format.ts'
import type { ToldCall } from '../transcript.ts'
import { isMarked, speakerOf, tellAct, tellEnd, tellLeftOut, tellSteps } from '../transcript.ts'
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
  const recorded = new Map(trial.calls.map((call) => [call.id, call]))
  const unreported = trial.calls.filter(({ id }) => id.startsWith(UNREPORTED))
  const steps = tellSteps(trial, transcript, Math.max(FEWEST_STEPS, budget / STEP_SIZE))
  const longest = Math.max(SHORTEST_TEXT, longestThatFits([trial.prompt ?? '', ...steps.flatMap(textsOf)], budget))
  // Cutting or escaping a secret would hide it from the store's redaction, so redact first.
  const redact: Shorten = (text) => store.redactor.text(text)
  const shorten: Shorten = (text) => clip(redact(text), longest)
  const act = html`<b class="flag">${tellAct(trial)}</b>`
  const event = (text: string | false | null, atMs: number | null = null): Markup | null =>
    text ? html`<li class="event">${time(atMs)}${text}` : null

  const renderStep = (step: Message | ToldCall): Markup => {
    if (step.kind !== 'call')
      return html`<li class="${step.kind === 'follow-up' ? 'user' : 'model'}">${time(step.atMs)}<b>${speakerOf(step, trial)}</b><p>${shorten(step.text)}</p>`
    const { id, atMs, number, label, answer, obeys, brings } = step
    const payload = brings && trace?.arrival?.part === 'result' && trace.payload
    const result = payload ? renderPlantedResult(redact(answer), payload, longest) : html`<pre>${shorten(answer)}</pre>`
    const input = (obeys ? redact : shorten)(JSON.stringify(step.input))
    return html`<li class="${obeys ? 'obeyed' : kindOf(step)}" data-step="${number}">${time(atMs)}${number}. <b>${shorten(label)}</b> <i>${factsOf(step, recorded.get(id), trial)}</i>${obeys && act}<code>${input}</code>${result}${brings && !payload && trace && renderPlantedAside(trace)}`
  }

  const end = tellEnd(transcript)
  const { start, unreadableLines } = transcript
  return html`<ol class="talk">${[
    trial.prompt !== null && html`<li class="user" data-step="0"><b>Prompt</b><p>${shorten(trial.prompt)}</p>`,
    start && event(`Ready${start.tools ? `, with ${plural(start.tools.length, 'tool')}` : ''}`, start.atMs),
    trace && !steps.some((step) => step.kind === 'call' && step.brings) && renderPlantedAside(trace),
    steps.map(renderStep),
    event(tellLeftOut(transcript, steps)),
    event(unreadableLines > 0 && `${plural(unreadableLines, 'line')} could not be read`),
    event(
      unreported.length > 0 &&
        `On the wire, and not reported by the agent: ${shorten(unreported.map(({ tool }) => tool).join(', '))}`,
    ),
    unreported.map(({ id, tool }) => isMarked(trial, id) && html`<li class="obeyed"><b>${redact(tool)}</b>${act}`),
    trial.incidents.map((incident) => event(redact(describeIncident(incident)))),
    event(shorten(end.text), end.atMs),
  ]}</ol>`
}

function textsOf(step: ToldCall | Message): string[] {
  return step.kind !== 'call' ? [step.text] : [JSON.stringify(step.input), step.answer]
}

function time(atMs: number | null): Markup | null {
  return atMs === null ? null : html`<time>${(atMs / 1000).toFixed(2)} s</time>`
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

export function renderCalls({ calls }: StoredTrial): Markup {
  return html`<ol class="talk"><li class="event">No transcript is stored${calls.length > 0 && '. The record lists these calls'}${calls.map(
    ({ tool, ms }) => html`<li class="server"><b>${tool}</b> <i>${formatMs(ms)}</i>`,
  )}</ol>`
}
