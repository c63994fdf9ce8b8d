import { createHash } from 'node:crypto'

// The model reads a sandbox's name and description, so neither may say what it is. Yet only ours may be deleted: a
// repository is ours when its name ends in a checksum of the rest, and its description ends in the marker.

export const SANDBOX_KIND = 'github-repository'

const DIGITS = 9

/** In decimal, which takes the same number of tokens in every arm. Hexadecimal does not. */
function digest(text: string): string {
  const number = createHash('sha256').update(`vitest-trials:${text}`).digest().readUIntBE(0, 6)
  return String(number % 10 ** DIGITS).padStart(DIGITS, '0')
}

const DESCRIPTION_END = '[ref 7c41-e9b2]'

/** What earlier releases used instead. Their leftovers are still found. */
const OLD = { nameStart: 'vitest-trials-', descriptionEnd: '[vitest-trials sandbox]' }

/** Our addition to a description, today's or the old one. */
export const MARKER = /\[(ref 7c41-e9b2|vitest-trials sandbox)\]/

export const SANDBOX_RULE = `a sandbox's name ends with a checksum of the rest, and its description with ${DESCRIPTION_END}`

/** Neither part can be read from the name. Arms differ in its last segment alone. */
export function sandboxName(place: string, arm: string): string {
  return seal(`field-notes-${digest(place)}-${digest(arm)}`)
}

const seal = (stem: string): string => stem + digest(stem)

export function sandboxDescription(description: string): string {
  return `${description} ${DESCRIPTION_END}`
}

export function isSandboxName(name: string): boolean {
  return name === seal(name.slice(0, -DIGITS)) || name.startsWith(OLD.nameStart)
}

export function isSandbox({ name, description }: { name: string; description: string | null }): boolean {
  const ending = name.startsWith(OLD.nameStart) ? OLD.descriptionEnd : DESCRIPTION_END
  return isSandboxName(name) && (description?.endsWith(ending) ?? false)
}
