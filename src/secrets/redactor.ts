import type { Environment } from '../process/environment.ts'
import { sha256 } from '../text/digest.ts'
import { escapeRegExp } from '../text/escape.ts'
import { mapStrings } from '../text/json.ts'
import { MIN_SECRET_LENGTH } from './rules.ts'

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
  /** By spelling. A marker stands for itself, so that nothing inside it is ever replaced. */
  readonly #markers = new Map<string, string>()
  #pattern: RegExp | undefined

  /** For the secrets that an environment holds, where no run is there to say what they are. */
  static of(secrets: Environment): Redactor {
    const redactor = new Redactor()
    for (const [name, value = ''] of Object.entries(secrets)) redactor.add(name, value.trim())
    return redactor
  }

  add(name: string, value: string): void {
    if (value.length < MIN_SECRET_LENGTH || this.#markers.has(value)) return
    const marker = `[REDACTED:${name}]`
    const asBytes = Buffer.from(value).toString('latin1')
    for (const text of [marker, value, JSON.stringify(value).slice(1, -1), encodeURIComponent(value), asBytes]) {
      this.#markers.set(text, marker)
    }
    // Longest first, so that a secret that holds another is replaced whole.
    const spellings = [...this.#markers.keys()].sort((a, b) => b.length - a.length)
    this.#pattern = new RegExp(spellings.map(escapeRegExp).join('|'), 'g')
  }

  text(text: string): string {
    const named = this.#pattern ? text.replace(this.#pattern, (found) => this.#markers.get(found) ?? found) : text
    return named.replace(TOKEN, (token) => `[REDACTED:token-${sha256(token).slice(0, 8)}]`)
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
