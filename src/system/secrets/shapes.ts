import { sha256 } from '../text/digest.ts'
import type { Span } from './decoding.ts'

/** A secret in a text, with the name that its marker gets. */
export interface Found extends Span {
  name: string
  /** As it reads once it is decoded. */
  value: string
}

const TOKEN_SHAPES = [
  /gh[pousr]_[A-Za-z0-9._-]{35,}[A-Za-z0-9]/,
  /github_pat_\w{36,}/,
  /sk-ant-[\w-]{20,}/,
  /\bsk-(?:proj-[\w-]{40,}|[A-Za-z0-9]{40,})/,
  /\bAIza[\w-]{35}/,
  /\bxox[abprs]-[A-Za-z0-9-]{20,}/,
  /\bglpat-[\w-]{20,}/,
  /\bnpm_[A-Za-z0-9]{36}/,
  /\b(?:ya29\.|1\/\/0)[\w.-]{40,}|\bGOCSPX-[\w-]{28}/,
]
/** These may be public: the id of an AWS key, and a JWT that is a page's cursor or a manual's example. */
const DOUBTFUL_SHAPE = /\b(?:AKIA|ASIA)[A-Z0-9]{16}\b|\beyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{10,}/
const TOKEN = new RegExp([...TOKEN_SHAPES, DOUBTFUL_SHAPE].map(({ source }) => source).join('|'), 'g')

export const isDoubtfulShape = (token: string): boolean => token.search(DOUBTFUL_SHAPE) === 0

/** Form-encoding turns the spaces into plus signs. */
const boundary = (word: string): string => `-----${word}[A-Z0-9 +]{1,20}PRIVATE[ +]KEY(?:[ +]BLOCK)?-----`
const KEY_START = new RegExp(boundary('BEGIN'))
const KEY_END = new RegExp(boundary('END'))

/** A key's lines may be numbered or prefixed. No match leaves its JSON object or HTML element. */
const WHOLE_BODY = `(?:(?!-----)[^{}<]){40,16000}${KEY_END.source}`
const CUT_BODY = String.raw`(?:\s+[A-Za-z0-9+/]{16,}={0,2})+`
const PRIVATE_KEY = new RegExp(`${KEY_START.source}(?:${WHOLE_BODY}|${CUT_BODY})`, 'g')
const KEY_MATERIAL = /[A-Za-z0-9+/]{40,}/g

const nameFor = (kind: string, value: string): string => `${kind}-${sha256(value).slice(0, 8)}`

export function isShapeName(name: string): boolean {
  return /^(token|private-key)-[\da-f]{8}$/.test(name)
}

export function findMatches(text: string, pattern: RegExp, nameOf: (match: string) => string | null): Found[] {
  // `matchAll` copies its pattern, which costs more than searching a short text does.
  if (text.search(pattern) === -1) return []
  return [...text.matchAll(pattern)].flatMap(({ 0: match, index }) => {
    const name = nameOf(match)
    return name === null ? [] : { start: index, end: index + match.length, name, value: match }
  })
}

/** Tokens and private keys that nobody declared. A key with no material in it is an example in a manual. */
export function findShapes(text: string): Found[] {
  const keys = findMatches(text, PRIVATE_KEY, (key) => {
    const material = key.replace(/\\+[nr]/g, '\n').match(KEY_MATERIAL)
    return material && nameFor('private-key', material.join(''))
  })
  return keys.concat(findMatches(text, TOKEN, (token) => nameFor('token', token)))
}

const KEY_LINE = /(?<=^|\s)(?=\S*[a-z])(?=\S*[A-Z])(?:[A-Za-z0-9+/]{40,}={0,2}|[A-Za-z0-9+/]{6,}={1,2})(?=\s*$)/g
const LONGEST_LINE = 300
/** Each line of a log is one string among the dozen or so of its entry. */
const STRINGS_BETWEEN_LINES = 200

/** Finds a private key that comes one line at a time. A line is known as part of a key only by what came before it. */
export class KeyLines {
  #stringsLeft = 0

  static mayBeIn(text: string): boolean {
    return KEY_START.test(text)
  }

  next(text: string): Found[] {
    if (text.length > LONGEST_LINE) return []
    if (text.includes('-----')) {
      if (KEY_END.test(text)) this.#stringsLeft = 0
      else if (KEY_START.test(text)) this.#stringsLeft = STRINGS_BETWEEN_LINES
    }
    if (this.#stringsLeft === 0) return []
    const found = findMatches(text, KEY_LINE, (line) => nameFor('private-key', line))
    this.#stringsLeft = found.length > 0 ? STRINGS_BETWEEN_LINES : this.#stringsLeft - 1
    return found
  }
}
