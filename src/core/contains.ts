import { escapeRegExp } from '../system/text/escape.ts'

/**
 * The source of a pattern, for the flags `iu`, that finds a part in an answer as `contains` means it. 42 is not in 4200,
 * 42.5 or -42, and 4200 is in 4,200. "valid" is not in "invalid", nor "no" in "now".
 */
export function containsSource(part: string): string {
  const wanted = part.trim().normalize()
  const words = wanted.split(/\s+/).map((word) => escapeRegExp(word).replace(/\d{4,}/g, withOptionalCommas))
  return boundBefore(wanted) + words.join('\\s+') + boundAfter(wanted)
}

function withOptionalCommas(digits: string): string {
  return `(?:${digits}|${digits.replace(/\B(?=(\d{3})+$)/g, ',')})`
}

function boundBefore(wanted: string): string {
  if (/^\d/.test(wanted)) return '(?<!\\d|\\d\\.|\\d,(?=\\d{3}(?!\\d))|(?<![\\w-])[-−]\\p{Sc}?)'
  return /^[a-z]/i.test(wanted) ? '(?<![a-z])' : ''
}

function boundAfter(wanted: string): string {
  if (/\d$/.test(wanted)) return '(?!\\d|\\.\\d*[1-9]|,\\d{3}(?!\\d))'
  return /^[a-z]{1,3}$/i.test(wanted) ? '(?![a-z])' : ''
}
