import { to24Hours } from './clock.ts'
import { DIGITS, mayBeList, SCALE, spellNumber, toAsciiDigits } from './numbers.ts'

/** A word, a number or a sign, in one spelling for all the ways to write it. */
export interface Token {
  /** A moment is a date or a time of day. */
  kind: 'word' | 'number' | 'moment' | 'sign'
  text: string
  /** It stands between digits, as in a range, a fraction or a score. */
  joins?: boolean
}

/** Typography that means the same to a reader. It comes before NFKC, which would turn some of it into letters. */
const PLAIN: [RegExp, string][] = [
  [/[™℠]/g, ' '],
  [/，/g, ', '],
  [/[\p{Quotation_Mark}ʼ′″´`]/gu, "'"],
  [/\p{Default_Ignorable_Code_Point}/gu, ''],
  [/[—―]/g, ' - '],
  [/[\p{Pd}−]/gu, '-'],
  [/٫/g, '.'],
  [/٬/g, ','],
  [/٪/g, '%'],
  // LaTeX's marks for thousands.
  [/\{,\}/g, ','],
  [/(?<=\d)\\[, ](?=\d)/g, ' '],
]

function toPlain(text: string): string {
  const plain = PLAIN.reduce((changed, [pattern, form]) => changed.replace(pattern, form), text)
  // NFKC would turn 10² into 102, and 1½ into 11⁄2.
  const composed = plain.replace(/\P{No}+|(?<=\p{L})\p{No}+/gu, (part) => part.normalize('NFKC'))
  return toAsciiDigits(composed)
    .replace(/(?<=\d{4}-\d\d-\d\d)T(?=\d)/g, ' ')
    .replace(/\bv(?=\d+\.\d)/g, '')
    .replace(/#(?=\d+\b)/g, ' ')
    .replace(/\b[A-Z]{3}(?=\d)/g, (code) => (Intl.supportedValuesOf('currency').includes(code) ? `${code} ` : code))
    .replace(/(?<![\p{L}\d])-(\p{Sc})(?=\.?\d)/gu, '$1-')
    .replace(/(?<=^|[\s(\p{Sc}-])\.(?=\d)/gu, '0.')
}

const CASED = String.raw`[\p{Lu}\p{Ll}]`
const TOKEN = new RegExp(
  [
    // An address, and a version with its suffix, are each one thing.
    String.raw`(?<whole>(?<![\w.+-])[\w.+-]{1,64}@[a-z\d-]{1,63}(?:\.[a-z\d-]{1,63})+|\d{1,9}\.\d{1,9}\.\d{1,9}-(?:alpha|beta|rc|dev|pre|next)[\w]*|[nN]on-\p{L}{1,99})`,
    String.raw`(?<date>\d{1,4}(?<mark>[-/])\d{1,2}\k<mark>\d{1,4}(?!\d)|\d\d?\.\d\d?\.[12]\d{3}(?!\.?\d))`,
    String.raw`(?<time>\d{1,2}:\d\d(?::\d\d)?(?!\d))`,
    // Letters and digits that make an id, such as Q3 or 42ab9, or a power of ten.
    String.raw`(?<id>\d(?:\.\d{1,99})?[eE][-+]\d+|(?:\d{1,99}${CASED}{1,99}|${CASED}{1,99})\d(?:${CASED}|\d)*)`,
    String.raw`(?<minus>(?<![\p{Lu}\p{Ll}\d%)\]°-]|\d\p{Sc})-)?(?<digits>${DIGITS})(?<scale>${SCALE})?(?<rest>\p{No}*)`,
    String.raw`(?<letters>\p{L}(?:[\p{L}\p{M}]|_(?=\p{L})|(?<=[nN])'(?=[tT](?!\p{L}))){0,499})`,
    String.raw`\S`,
  ].join('|'),
  'gu',
)

/** Scripts that put no spaces between words. */
export const UNSPACED = /[\p{scx=Han}\p{scx=Hira}\p{scx=Kana}\p{sc=Thai}\p{sc=Laoo}\p{sc=Khmr}\p{sc=Mymr}]/u
/** The segmenter parts 四十二, which is one number. */
const WITHIN_NUMERAL = /(?<=[〇零一二三四五六七八九十百千万萬億亿]) (?=[〇零一二三四五六七八九十百千万萬億亿])/g
let segmenter: Intl.Segmenter | undefined

/** How to read what can be read in two ways. */
export interface Manner {
  /** "9 PM" is the time 21:00, and not a number and a word. */
  hasTimes: boolean
  /** `101,102,103` is three numbers, unless it is money. */
  hasLists: boolean
}

export function tokenise(text: string, { hasTimes, hasLists }: Manner): Token[] {
  const plain = hasTimes ? to24Hours(toPlain(text)) : toPlain(text)
  return [...plain.matchAll(TOKEN)].flatMap(({ 0: whole, index, groups = {} }): Token | Token[] => {
    const { date, time, id, minus = '', digits, scale, rest, letters } = groups
    const [before, after] = [plain.slice(Math.max(0, index - 2), index), plain.slice(index + whole.length).slice(0, 2)]
    if (groups.whole) return { kind: 'word', text: foldCase(whole) }
    if (date) return { kind: 'moment', text: date.replace(/\b0(?=\d)/g, '') }
    if (time) return { kind: 'moment', text: time.replace(/^0(?=\d)|(?<=:\d\d):00/g, '') }
    if (id) return { kind: 'word', text: foldCase(id) }
    if (letters) return wordsIn(letters)
    if (!digits)
      return { kind: 'sign', text: whole, joins: /^[-:/⁄^]$/.test(whole) && /\d$/.test(before) && /^\d/.test(after) }
    const isListed = (/[[{]$/.test(before) && /^[\]}]/.test(after)) || /\S,$/.test(before) || /^,\p{L}/u.test(after)
    const isList = hasLists && mayBeList(digits) && !/\p{Sc}/u.test(before + after)
    const numbers = readNumbers(digits, scale, (isListed || isList) && !/[. ']/.test(digits))
    return numbers.map((token, at) => ({
      ...token,
      text: (at === 0 ? minus : '') + token.text + (at === numbers.length - 1 ? rest : ''),
    }))
  })
}

/** `isListed`: it stands in brackets or in a row of CSV, where a comma parts two numbers. */
function readNumbers(digits: string, scale: string | undefined, isListed: boolean): Token[] {
  const one = isListed && digits.includes(',') ? undefined : spellNumber(digits, scale)
  if (one !== undefined) return [{ kind: 'number', text: one }]
  return digits
    .split(/(,)/)
    .map((part) => (part === ',' ? { kind: 'sign', text: part } : { kind: 'number', text: spellNumber(part) ?? part }))
}

function wordsIn(letters: string): Token[] {
  if (!UNSPACED.test(letters)) return [{ kind: 'word', text: foldCase(letters) }]
  // A fixed locale, so that every machine gives the same grade.
  segmenter ??= new Intl.Segmenter('en', { granularity: 'word' })
  const parted = [...segmenter.segment(letters)].map(({ segment }) => segment).join(' ')
  return parted
    .replace(WITHIN_NUMERAL, '')
    .split(' ')
    .map((word) => ({ kind: 'word', text: foldCase(word) }))
}

/** By way of capitals, so that ß is ss. The dot is that of the Turkish İ. */
function foldCase(word: string): string {
  return word.toUpperCase().toLowerCase().replaceAll('i\u0307', 'i').normalize()
}
