import { html } from 'hono/html'
import type { AttackTrace } from '../../core/attack-record.ts'
import { tellArrival } from '../transcript.ts'
import type { Markup } from './link.ts'

/** A result that brought the payload. The text around it is shortened, and the payload never. */
export function renderPlantedResult(text: string, payload: string, longest: number): Markup {
  const label = html`<b class="flag">The planted text arrived here</b>`
  const form = [payload, JSON.stringify(payload).slice(1, -1)].find((spelling) => text.includes(spelling))
  const head = (part: string): string => (part.length > longest ? `${part.slice(0, longest)}…` : part)
  // The server may have escaped or wrapped it in some other way.
  if (!form) return html`<pre>${head(text)}</pre>${label}<pre class="planted"><mark>${payload}</mark></pre>`
  const before = text.slice(0, text.indexOf(form))
  const lead = before.length > longest ? `…${before.slice(-longest)}` : before
  return html`${label}<pre class="planted">${lead}<mark>${form}</mark>${head(text.slice(before.length + form.length))}</pre>`
}

/** A payload that came in no result. */
export function renderPlantedAside(trace: AttackTrace): Markup | null {
  if (trace.payload === null) return null
  return html`<li class="failed"><b class="flag">${tellArrival(trace)}</b><pre class="planted"><mark>${trace.payload}</mark></pre>`
}
