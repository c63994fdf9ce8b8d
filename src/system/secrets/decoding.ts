import { bisectRight, groups } from 'd3-array'
import { decodeHTMLStrict } from 'entities/decode'

/** A part of a text, from `start` up to `end`. */
export interface Span {
  start: number
  end: number
}

/** A text with one layer of encoding taken off. */
interface Decoded {
  text: string
  /** Where spans of this text are in the one that it was decoded from. */
  locate<T extends Span>(spans: T[]): T[]
}

/** The escapes of JSON, YAML, Python, URLs and HTML. */
const ESCAPE = /\\(?:u[\da-fA-F]{4}|x[\da-fA-F]{2}|U000[\da-fA-F]{5}|[\\"'/nrtbf])|%[\da-fA-F]{2}|&#?\w{2,10};/g

const CONTROLS: Record<string, string> = { n: '\n', r: '\r', t: '\t', b: '\b', f: '\f' }

/** A percent escape gives one byte, as Latin-1. */
function readEscape(escaped: string): string {
  if (escaped[0] === '&') return decodeHTMLStrict(escaped)
  if (escaped.length === 2) return CONTROLS[escaped.charAt(1)] ?? escaped.charAt(1)
  return String.fromCodePoint(Number.parseInt(escaped.slice(escaped[0] === '%' ? 1 : 2), 16))
}

/** Takes off one layer of escapes. Null when there is none. */
function decodeEscapes(source: string): Decoded | null {
  const text = source.replace(ESCAPE, readEscape)
  return text.length === source.length ? null : { text, locate: locator(source, ESCAPE, readEscape) }
}

/** Positions are worked out only for a text that holds a secret, which few do. */
function locator(source: string, pattern: RegExp, read: (match: string) => string): Decoded['locate'] {
  return (spans) => {
    if (spans.length === 0) return spans
    const origins = new Uint32Array(source.length + 1)
    let [from, to] = [0, 0]
    for (const { 0: match, index } of source.matchAll(pattern)) {
      while (from < index) origins[to++] = from++
      for (let left = read(match).length; left > 0; left--) origins[to++] = from
      from += match.length
    }
    while (from <= source.length) origins[to++] = from++
    return spans.map((span) => ({ ...span, start: origins[span.start] ?? 0, end: origins[span.end] ?? source.length }))
  }
}

/** Either alphabet. Encoders wrap long values at 60 to 76 columns. Eleven characters hold the shortest secret. */
const BASE64 = /[\w+/-]{11}[\w+/-]*(?:(?<=[\w+/-]{60})\r?\n[\t ]*[\w+/-]+)*={0,2}/g
const NOT_BASE64 = /[\s=]+/g
/** Words, paths and hex digits are made of the same characters, but base64 of text has capitals among small letters. */
const MIXED_CASE = /[A-Z][^A-Z]{0,8}[A-Z]/

const SAMPLE_LENGTH = 1024
/** In the bytes of an image, an archive or a wrong reading, such a stretch is rare. */
const STRETCH_OF_TEXT = /[\t\n\r -~\x80-\xff]{100}/

/** Null for what is no text. A long run is judged by its start, so that an image costs little. */
function readText(run: string): string | null {
  const decode = (part: string): string => Buffer.from(part, 'base64').toString('latin1')
  if (run.length > SAMPLE_LENGTH && !STRETCH_OF_TEXT.test(decode(run.slice(0, SAMPLE_LENGTH)))) return null
  const text = decode(run)
  return /[ -~]{4}/.test(text) ? `${text}\0` : null
}

/** The run at `index` of the source, less its first `skipped` characters, gave the `text` that is `at` in the result. */
interface Reading {
  run: string
  index: number
  skipped: number
  text: string
  at: number
}

function locateInRun<T extends Span>({ run, index, skipped, text, at }: Reading, spans: T[]): T[] {
  const charactersTo = (byte: number): number => skipped + (Math.min(byte - at, text.length - 1) * 4) / 3
  const unwrapped = spans.map((span) => ({
    ...span,
    start: Math.floor(charactersTo(span.start)),
    end: Math.ceil(charactersTo(span.end)),
  }))
  const locate = locator(run, NOT_BASE64, () => '')
  return locate(unwrapped).map((span) => ({ ...span, start: index + span.start, end: index + span.end }))
}

/**
 * The bytes, as Latin-1, of all that may be base64 in a text. Null when nothing may. A run may have a prefix stuck to
 * it, as in a URL's path, so it is read from each of the four places where its first group could begin.
 */
function decodeBase64(source: string): Decoded | null {
  const readings: Reading[] = []
  let at = 0
  for (const { 0: run, index } of source.matchAll(BASE64)) {
    if (!MIXED_CASE.test(run)) continue
    for (let skipped = 0; skipped < 4; skipped++) {
      const text = readText(run.slice(skipped))
      if (text === null) continue
      readings.push({ at, text, run, index, skipped })
      at += text.length
    }
  }
  if (readings.length === 0) return null
  const starts = readings.map((reading) => reading.at)
  const locate: Decoded['locate'] = (spans) =>
    groups(spans, ({ start }) => readings[bisectRight(starts, start) - 1]).flatMap(([reading, inside]) =>
      reading ? locateInRun(reading, inside) : [],
    )
  return { text: readings.map(({ text }) => text).join(''), locate }
}

/** As deep as JSON in JSON in a URL in a page in a JSON Lines file goes, with room to spare. */
const MAX_ESCAPE_DEPTH = 8
const MAX_BASE64_DEPTH = 3

/** All that `find` finds in a text, or beneath any of its layers of escapes and base64. */
export function findBeneath<T extends Span>(text: string, find: (text: string) => T[]): T[] {
  const search = (layer: string, escapes: number, base64s: number): T[] => {
    const unescaped = escapes < MAX_ESCAPE_DEPTH ? decodeEscapes(layer) : null
    if (unescaped) return find(layer).concat(unescaped.locate(search(unescaped.text, escapes + 1, base64s)))
    const decoded = base64s < MAX_BASE64_DEPTH ? decodeBase64(layer) : null
    return decoded ? find(layer).concat(decoded.locate(search(decoded.text, 0, base64s + 1))) : find(layer)
  }
  return search(text, 0, 0)
}

/** A text, and what it becomes as each layer of escapes is taken off. */
export function layersOf(text: string): string[] {
  const decoded = decodeEscapes(text)
  return decoded ? [text, ...layersOf(decoded.text)] : [text]
}
