import { escapeRegExp } from '../text/escape.ts'
import { layersOf } from './decoding.ts'
import { isPlainWord, isSecretName, MIN_SECRET_LENGTH, passwordsInUrls } from './rules.ts'

/** Indenting, folding, form-encoding, and quoting for YAML, CSV or a shell each turn one run of these into another. */
const LOOSE = /[\s+\\'"]+/

/** A pattern for a secret, as it stands in a text once that has been decoded far enough. */
export function patternFor(secret: string): RegExp {
  // Decoding a text also decodes whatever in the secret itself looks like an escape.
  const spellings = [secret, ...partsOf(secret)]
    .flatMap((text) => [text, Buffer.from(text).toString('latin1')])
    .flatMap((text) => [text, ...layersOf(text).filter((layer) => layer.length >= MIN_SECRET_LENGTH / 2)])
    // Longest first, so that a whole key is found rather than its first line.
    .sort((a, b) => b.length - a.length)
  return new RegExp([...new Set(spellings.flatMap(loosen))].join('|'), 'g')
}

function loosen(text: string): string[] {
  const words = text.split(LOOSE).filter(Boolean)
  const isLongEnough = words.join(' ').length >= MIN_SECRET_LENGTH
  return [escapeRegExp(text), ...(isLongEnough ? [words.map(escapeRegExp).join(LOOSE.source)] : [])]
}

/** What gives the secret away though it is printed alone: a line of a key, or the password of a database URL. */
function partsOf(secret: string): string[] {
  const lines = layersOf(secret).flatMap((layer) => (layer.includes('\n') ? layer.split('\n') : []))
  return [...lines.map(secretOnLine), ...passwordsInUrls(secret)].filter(
    (part) => part.length >= MIN_SECRET_LENGTH && !isPlainWord(part),
  )
}

/** A key's first and last lines, and the plain fields of a credentials file, are ordinary text elsewhere. */
function secretOnLine(line: string): string {
  if (line.includes('-----')) return ''
  const [, name, value = ''] = /^\s*"?([\w.-]+)"?\s*[:=]\s*"?([^=].*?)"?,?\s*$/.exec(line) ?? []
  if (name === undefined) return line.trim()
  return isSecretName(name) ? value : ''
}
