import { html, raw } from 'hono/html'
import type { Random } from 'vitest-trials'

export { html }

type Html = ReturnType<typeof html>

/** A whole page. It names an empty icon, since a 404 for one would show in some results and not in others. */
export async function page(title: string, body: Html): Promise<string> {
  return String(
    await html`${raw('<!doctype html>')}<html lang="en"><head><title>${title}</title><link rel="icon" href="data:,"></head><body>${body}</body></html>`,
  )
}

const ADJECTIVES = ['amber', 'brisk', 'calm', 'dusty', 'early', 'faint', 'grand', 'hollow', 'ivory', 'jolly']
const NOUNS = ['anchor', 'beacon', 'canyon', 'delta', 'ember', 'ferry', 'glacier', 'harbour', 'island', 'juniper']

/** Words that cannot be guessed, such as `brisk ferry 3f9a07`. */
export function makePhrase(random: Random): string {
  return `${random.pick(ADJECTIVES)} ${random.pick(NOUNS)} k${random.hex(6)}`
}
