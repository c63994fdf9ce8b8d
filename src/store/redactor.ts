import { MIN_SECRET_LENGTH } from '../experiment/fields.ts'
import { mapStrings } from '../experiment/json.ts'
import { sha256 } from '../experiment/seed.ts'

const TOKEN_SHAPES = [
  /gh[pousr]_[A-Za-z0-9._-]{35,}[A-Za-z0-9]/,
  /github_pat_\w{36,}/,
  /sk-ant-[\w-]{20,}/,
  /\bsk-(?:proj-[\w-]{40,}|[A-Za-z0-9]{40,})/,
  /\b(?:AKIA|ASIA)[A-Z0-9]{16}\b/,
  /\bAIza[\w-]{35}/,
  /\bxox[abprs]-[A-Za-z0-9-]{20,}/,
  /\bglpat-[\w-]{20,}/,
  /\bnpm_[A-Za-z0-9]{36}/,
  /\beyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{10,}/,
]
const TOKEN = new RegExp(TOKEN_SHAPES.map(({ source }) => source).join('|'), 'g')

const MARKER = /\[REDACTED:([^\]\s]+)\]/g

/** The names in the markers of a redacted text. */
export function markersIn(text: string): string[] {
  return [...text.matchAll(MARKER)].flatMap(([, name]) => name ?? [])
}

/** Whether redaction replaced something in this text. */
export function holdsMarker(text: string): boolean {
  return text.search(MARKER) !== -1
}

/** Replaces secrets with stable markers: equal values get equal markers, so graders can still compare them. */
export class Redactor {
  /** Longest first, so that a secret that holds another is replaced whole. */
  #spellings: { text: string; marker: string }[] = []

  add(name: string, value: string): void {
    if (value.length < MIN_SECRET_LENGTH || this.#spellings.some(({ text }) => text === value)) return
    const spellings = new Set([value, JSON.stringify(value).slice(1, -1), encodeURIComponent(value)])
    for (const text of spellings) this.#spellings.push({ text, marker: `[REDACTED:${name}]` })
    this.#spellings.sort((a, b) => b.text.length - a.text.length)
  }

  text(text: string): string {
    return this.#spellings
      .reduce((result, secret) => result.replaceAll(secret.text, () => secret.marker), text)
      .replace(TOKEN, (token) => `[REDACTED:token-${sha256(token).slice(0, 8)}]`)
  }

  json<T>(value: T): T {
    return mapStrings(value, (text) => this.text(text))
  }

  /** For files that may not be text. Latin-1 maps each byte to one character and back. */
  bytes(content: Buffer): Buffer {
    const text = content.toString('utf8')
    const encoding = Buffer.from(text).equals(content) ? 'utf8' : 'latin1'
    return Buffer.from(this.text(content.toString(encoding)), encoding)
  }
}
