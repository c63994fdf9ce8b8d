/** Digits with what joins them, such as `1,234.50`, `4 200` or `1.2.3`. A source for the flag `u`. */
export const DIGITS = String.raw`(?:(?<!\d[-:/]|/)[1-9]\d{0,2}(?: \d{3}(?![\d:/]))+|\d+)(?:[.,]\d+|'\d{3}(?!\d))*`

const POWERS: Record<string, number> = {
  k: 3,
  K: 3,
  thousand: 3,
  M: 6,
  million: 6,
  bn: 9,
  billion: 9,
  万: 4,
  萬: 4,
  億: 8,
  亿: 8,
}

/** What multiplies the number before it, as in `42k` or `4.2 million`. */
export const SCALE = `(?:${Object.keys(POWERS)
  .map((name) => (name.length > 2 ? ` ${name}` : name))
  .join('|')})(?!\\p{LC})`

const DECIMAL_DIGIT = /\p{Nd}/u

/** Unicode keeps each script's digits in order, in runs of ten. */
export function toAsciiDigits(text: string): string {
  return text.replace(/(?![0-9])\p{Nd}/gu, (digit) => {
    const point = digit.codePointAt(0) ?? 0
    let value = 0
    while (DECIMAL_DIGIT.test(String.fromCodePoint(point - value - 1))) value++
    return String(value % 10)
  })
}

/** In threes, or in twos and a last three, as in India. */
const GROUPED =
  /^(?<whole>[1-9]\d{0,2}(?<mark>[,.' ])(?:(?:\d{3}\k<mark>)*|(?:\d{2}\k<mark>)+)\d{3})(?:(?!\k<mark>)[.,](?<part>\d+))?$/
const UNGROUPED = /^(?<whole>\d+)(?:[.,](?<part>\d+))?$/

/** A thousand and more in German, and a little over one in English. */
const AMBIGUOUS = /^[1-9]\d{0,2}\.\d{3}$/

/** One spelling for each value, with no loss of digits. Undefined for what is no one number, such as `1.2.3` or `1,2,3`. */
export function spellNumber(digits: string, scale = ''): string | undefined {
  if (AMBIGUOUS.test(digits) && !scale) return digits
  const { whole, part = '' } =
    (AMBIGUOUS.test(digits) ? null : GROUPED.exec(digits))?.groups ?? UNGROUPED.exec(digits)?.groups ?? {}
  if (whole === undefined) return undefined
  const power = POWERS[scale.trim()] ?? 0
  const shifted = whole.replace(/\D/g, '') + part.padEnd(power, '0').slice(0, power)
  // The 05 of a date is five, and 007 is a name.
  const integer = shifted.replace(power > 0 ? /^0+(?=\d)/ : /^0(?=\d$)/, '')
  const fraction = part.slice(power).replace(/(?<!0)0+$/, '')
  return fraction ? `${integer}.${fraction}` : integer
}

/**
 * Whether digits that read as one number may as well be a list: `101,102,103`, or `99,100`. A wrong amount seldom has
 * the right one as a group by chance. It often begins with it, as in `102,400`, `102,000,000` or `1,234,567`.
 */
export function mayBeList(digits: string): boolean {
  const isCount = digits.split(',').every((part, index) => Number(part) === Number.parseInt(digits, 10) + index)
  return isCount || /^[1-9]\d\d(,[1-9]\d\d){2,}$/.test(digits)
}
