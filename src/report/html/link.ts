import { html } from 'hono/html'
import { UNKNOWN } from '../../system/text/format.ts'
import { addressOf, type TrialQuery } from '../trial-query.ts'

export type Markup = ReturnType<typeof html>

/** A figure, as a link to the trials behind it where it has any. */
export function linked(text: string, trials: TrialQuery | undefined): Markup | string {
  return trials && text !== '' && text !== UNKNOWN ? html`<a href="${addressOf(trials)}">${text}</a>` : text
}
