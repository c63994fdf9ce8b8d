import { createHash } from 'node:crypto'
import { isObject } from './json.ts'

export function sha256(text: string | Uint8Array): string {
  return createHash('sha256').update(text).digest('hex')
}

/** A short hash that ignores the order of keys. `spell` gives a text for each value that JSON cannot hold. */
export function hashJson(parts: unknown, spell = (value: unknown): unknown => value): string {
  const text = JSON.stringify([parts], (_, given: unknown) => {
    const value = spell(given)
    if (!isObject(value) || Array.isArray(value)) return value
    return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
  })
  return sha256(text).slice(0, 16)
}
