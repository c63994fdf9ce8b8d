import { mapStrings } from '../text/json.ts'
import { findBeneath } from './decoding.ts'
import { MIN_SECRET_LENGTH } from './rules.ts'
import type { FoundSecret } from './settings.ts'
import { type Found, findMatches, findShapes, isDoubtfulShape, isShapeName, KeyLines } from './shapes.ts'
import { patternFor } from './spellings.ts'

const MARKER = /\[REDACTED:[^\]\n]{1,200}\]/g

const nameIn = (marker: string): string => marker.slice('[REDACTED:'.length, -1)

/** The names in the markers of a redacted text. */
export function markersIn(text: string): string[] {
  return text.match(MARKER)?.map(nameIn) ?? []
}

/** A text with each marker changed. */
export function mapMarkers(text: string, change: (name: string, marker: string) => string): string {
  return text.replace(MARKER, (marker) => change(nameIn(marker), marker))
}

/** Field names and tool descriptions come again and again, and most texts are redacted twice. */
const MOST_REMEMBERED = 5000
const LONGEST_REMEMBERED = 2000

/** Replaces secrets with stable markers: equal values get equal markers, so graders can still compare them. */
export class Redactor {
  /** By value. */
  readonly #secrets = new Map<string, { name: string; pattern: RegExp; isGuess: boolean }>()
  readonly #names = new Set<string>()
  /** By a marker's name. `value` is null once it has stood for two texts. */
  readonly #replaced = new Map<string, { value: string | null; isGuess: boolean }>()
  readonly #clean = new Set<string>()
  readonly #keyLines = new KeyLines()
  /** All the patterns in one, so that a text without a secret is read once however many there are. */
  #any: RegExp | undefined

  /** For where no run is there to say what the secrets are. */
  static of(secrets: Pick<FoundSecret, 'name' | 'value'>[]): Redactor {
    const redactor = new Redactor()
    for (const { name, value } of secrets) redactor.add(name, value)
    return redactor
  }

  add(name: string, value: string, { isGuess = false } = {}): void {
    const known = this.#secrets.get(value)
    if (known) known.isGuess &&= isGuess
    if (known || value.length < MIN_SECRET_LENGTH) return
    this.#secrets.set(value, { name, pattern: patternFor(value), isGuess })
    this.#names.add(name)
    this.#clean.clear()
    this.#any = undefined
  }

  /** The names of the values that are redacted on a guess. */
  get guesses(): string[] {
    return [...new Set([...this.#secrets.values()].flatMap(({ name, isGuess }) => (isGuess ? name : [])))]
  }

  /** Whether this redactor has put in a marker of this name for a certain secret. Anybody can write what looks like one. */
  isCertain(name: string): boolean {
    return this.#replaced.get(name)?.isGuess === false
  }

  /** The text that markers of this name have stood for, if that is one text. */
  original(name: string): string | undefined {
    return this.#replaced.get(name)?.value ?? undefined
  }

  /** The secrets in a text, in order and without overlap. Give it the strings of a log in their order. */
  find(text: string): Found[] {
    if (text.length < MIN_SECRET_LENGTH) return []
    const lines = this.#keyLines.next(text)
    if (lines.length === 0 && this.#clean.has(text)) return []
    const found = this.#outsideMarkers(text, findBeneath(text, this.#findPlain).concat(lines))
    if (found.length === 0) this.#remember(text)
    // A declared secret keeps its name though it has the shape of a token too.
    const declared = found.filter(({ name }) => this.#names.has(name))
    return joinOverlaps(declared.length > 0 ? declared : found)
  }

  text(text: string): string {
    const found = this.find(text)
    if (found.length === 0) return text
    let [redacted, from] = ['', 0]
    for (const { start, end, name, value } of found) {
      redacted += `${text.slice(from, start)}[REDACTED:${name}]`
      from = end
      this.#noteReplaced(name, value)
    }
    return this.text(redacted + text.slice(from))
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

  readonly #findPlain = (text: string): Found[] => {
    let found = findShapes(text)
    this.#any ??= new RegExp([...this.#secrets.values()].map(({ pattern }) => pattern.source).join('|'))
    if (!this.#any.test(text)) return found
    for (const { name, pattern } of this.#secrets.values()) found = found.concat(findMatches(text, pattern, () => name))
    return found
  }

  #noteReplaced(name: string, value: string): void {
    const earlier = this.#replaced.get(name) ?? { value, isGuess: true }
    // What is no secret's own value is a part or another spelling of one, or has a token's shape.
    const isGuess =
      this.#secrets.get(value)?.isGuess ??
      (this.#names.has(name) ? this.guesses.includes(name) : isDoubtfulShape(value))
    this.#replaced.set(name, { value: earlier.value === value ? value : null, isGuess: earlier.isGuess && isGuess })
  }

  /** A marker of ours is never cut into, so that redacting twice changes nothing. */
  #outsideMarkers(text: string, found: Found[]): Found[] {
    if (found.length === 0) return found
    const markers = findMatches(text, MARKER, nameIn).filter(({ name }) => this.#names.has(name) || isShapeName(name))
    if (markers.length === 0) return found
    const isMarked = new Uint8Array(text.length)
    for (const { start, end } of markers) isMarked.fill(1, start, end)
    return found.filter(({ start, end }) => !isMarked[start] && !isMarked[end - 1])
  }

  #remember(text: string): void {
    if (this.#clean.size >= MOST_REMEMBERED) this.#clean.clear()
    if (text.length <= LONGEST_REMEMBERED) this.#clean.add(text)
  }
}

/** Secrets that overlap become one, under the name of the first and longest. */
function joinOverlaps(found: Found[]): Found[] {
  const joined: Found[] = []
  for (const next of found.sort((a, b) => a.start - b.start || b.end - a.end)) {
    const last = joined.at(-1)
    if (last && next.start < last.end) last.end = Math.max(last.end, next.end)
    else joined.push(next)
  }
  return joined
}
