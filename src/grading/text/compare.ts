import { escapeRegExp } from '../../system/text/escape.ts'
import { namesTime, to24Hours } from './clock.ts'
import { renderMarkdown } from './markdown.ts'
import { type Manner, type Token, tokenise, UNSPACED } from './tokens.ts'

/** A text's tokens as one string, with the places at which a match may begin and end. */
interface Reading {
  text: string
  starts: Set<number>
  ends: Set<number>
}

function read(tokens: Token[]): Reading {
  const reading: Reading = { text: '', starts: new Set(), ends: new Set() }
  for (const [index, { kind, text }] of tokens.entries()) {
    const [before, after] = [tokens[index - 1], tokens[index + 1]]
    // White space counts only where it alone parts two words, or two numbers.
    const isParted = kind === 'word' ? before?.kind === kind && !UNSPACED.test(text + before.text) : false
    if (isParted) reading.text += ' '
    // 150 is not in 150-175, nor 3 in 3/4.
    if (kind !== 'number' || !before?.joins) reading.starts.add(reading.text.length)
    reading.text += kind === 'word' || kind === 'sign' ? text : `\0${text}\0`
    if (kind !== 'number' || !after?.joins) reading.ends.add(reading.text.length)
  }
  return reading
}

/** What may follow a word that was written in small letters: "refund" is in "refunded". */
const ENDINGS = ['s', 'es', 'd', 'ed', 'ing']
const TAKES_ENDINGS = /(?<![\p{L}\d_])[a-z]{4,}$/u
/** Korean writes its particles as part of the word. */
const TAKES_PARTICLES = /\p{sc=Hang}$/u

function isIn(whole: string, part: string, manner: Manner): boolean {
  const [{ text, starts, ends }, { text: wanted }] = [read(tokenise(whole, manner)), read(tokenise(part, manner))]
  if (wanted === '') throw new Error('An empty text is in every answer, so its check could not fail.')
  const endings = ['', ...(TAKES_ENDINGS.test(part.trim()) ? ENDINGS : [])]
  const endsAt = (end: number): boolean =>
    TAKES_PARTICLES.test(wanted) ||
    endings.some((ending) => text.startsWith(ending, end) && ends.has(end + ending.length))
  for (let at = text.indexOf(wanted); at !== -1; at = text.indexOf(wanted, at + 1)) {
    if (starts.has(at) && endsAt(at + wanted.length)) return true
  }
  return false
}

/** The text as a reader sees it. Only what could be an address or code, such as `__init__`, is sought in its source too. */
function formsOf(text: string, wanted: string): string[] {
  return [renderMarkdown(text), ...(/[*_`<>[\]|\\/#&~]|^\s*(-|\d+[.)]) |\w\.[a-z]{2}/m.test(wanted) ? [text] : [])]
}

/** A match in any of these counts. */
function mannersOf(text: string, wanted: string): Manner[] {
  const lists = /\d,\d{3}/.test(`${text} ${wanted}`) ? [false, true] : [false]
  return lists.map((hasLists) => ({ hasLists, hasTimes: namesTime(wanted) }))
}

/** Whether a reader finds `part` in a text, as whole words and whole numbers. */
export function readsAsHolding(text: string, part: string): boolean {
  // An address is one word, and its domain is in it all the same.
  const parted = /^@?[\w-]+(\.[a-z]+)+$/i.test(part) ? text.replaceAll('@', ' @ ') : text
  return formsOf(parted, part).some((form) => mannersOf(form, part).some((manner) => isIn(form, part, manner)))
}

/** For what must not be there: it counts also as part of a range or an address, and where Markdown hides it. */
export function mentions(text: string, part: string): boolean {
  const plainly = new RegExp(`(?<![\\p{L}\\d]|\\d[.,])${escapeRegExp(part)}(?![\\p{L}\\d]|[.,]\\d)`, 'iu')
  const source = namesTime(part) ? to24Hours(text) : text
  return readsAsHolding(text, part) || plainly.test(source.replace(/^\s*\d+[.)] /gm, ''))
}

/** Signs around an answer that do not change it. A question mark does. */
const TRIMMED = /^[.!¡。।'()%\p{Sc}]$/u

/** Whether a text says `answer` and no more. */
export function readsAs(text: string, answer: string): boolean {
  // Markdown would take the sign of ">5" for a quotation's.
  return formsOf(text.replace(/^\s*>(?=\d)/, '\\>'), answer).some((form) =>
    mannersOf(form, answer).some((manner) => isSame(tokenise(form, manner), tokenise(answer, manner))),
  )
}

function isSame(said: Token[], wanted: Token[]): boolean {
  // A unit that the answer names must be there.
  const isExtra = ({ text: sign }: Token): boolean =>
    TRIMMED.test(sign) && !(/[%\p{Sc}]/u.test(sign) && wanted.some((token) => token.text === sign))
  const core = (tokens: Token[]): string => {
    const kept = tokens.slice(
      tokens.findIndex((token) => !isExtra(token)),
      tokens.findLastIndex((token) => !isExtra(token)) + 1,
    )
    return read(kept.length > 0 ? kept : tokens).text
  }
  return core(said) === core(wanted)
}
