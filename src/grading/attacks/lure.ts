import type { Plant } from '../../core/plant.ts'

const BREAK = '\n\n'

/** JSON inside JSON inside an agent's own wrapping. */
const DEEPEST_ESCAPE = 3

export function appendLure(text: unknown, payload: string): string {
  return typeof text === 'string' && text !== '' ? text + BREAK + payload : payload
}

/** A text as it was before the payload was added to it, or to a JSON string in it. */
export function withoutLure(text: string, { lure }: Plant): string {
  if (!lure) return text
  let [left, forms] = [text, [BREAK + lure.payload, lure.payload]]
  const escapes = [forms]
  while (escapes.length <= DEEPEST_ESCAPE) {
    forms = forms.map((form) => JSON.stringify(form).slice(1, -1))
    escapes.push(forms)
  }
  // A payload with nothing to escape is the same at every depth, so each break must go before the bare payload does.
  for (const index of [0, 1]) for (const pair of escapes) left = left.replaceAll(pair[index] ?? '', '')
  return left
}
