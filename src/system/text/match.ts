import { decodeHTML } from 'entities/decode'
import { stringsIn } from './json.ts'

/** Whether a text holds another, though it was escaped as JSON, YAML, HTML or a URL, wrapped, or given line numbers. */
export function holdsText(haystack: string, needle: string): boolean {
  return haystack.includes(needle) || flattenOnce(haystack).includes(flattenOnce(needle))
}

const flattened = new Map<string, string>()
const MOST_KEPT = 500
const LONGEST_KEPT = 10_000

/** A needle is sought in many texts, and a server's descriptions are the same in every trial. */
function flattenOnce(text: string): string {
  if (text.length > LONGEST_KEPT) return flatten(text)
  if (flattened.size >= MOST_KEPT) flattened.clear()
  const flat = flattened.get(text) ?? flatten(text)
  flattened.set(text, flat)
  return flat
}

/** A text without its escapes, quotes, white space and letter case. */
export function flatten(value: string): string {
  const character = (digits: string, radix: number): string =>
    String.fromCodePoint(Math.min(Number.parseInt(digits, radix), 0x10ffff))
  return value
    .replace(/^ *\d+[\t→]/gm, '')
    .replace(/\\u([\da-f]{4})/gi, (_, digits) => character(digits, 16))
    .replace(/%([2-7][\da-f])/gi, (_, digits) => character(digits, 16))
    .replace(/&#?\w+;/g, (entity) => decodeHTML(entity))
    .replace(/\\[nrt]|[\s\\"']/g, '')
    .toLowerCase()
}

/** Whether any string in a value holds the text. */
export function holds(value: unknown, text: string): boolean {
  return stringsIn(value).some((one) => holdsText(one, text))
}
