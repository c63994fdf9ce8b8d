import { jsonEscape } from './escape.ts'

export const UNKNOWN = '–'

// Intl would cost every run its start-up, and tie the output to the machine's locale data.
function grouped(digits: string): string {
  return digits.replace(/\B(?=(\d{3})+$)/g, ',')
}

function withMinus(text: string): string {
  return text.replace(/^-(?=[0.]*$)/, '').replace('-', '−')
}

export function formatCount(value: number | null): string {
  return value === null ? UNKNOWN : withMinus(grouped(value.toFixed(0)))
}

/** A difference of counts, with its sign. */
export function formatChange(value: number): string {
  return `${Math.round(value) > 0 ? '+' : ''}${formatCount(value)}`
}

export function plural(count: number, noun: string, many = `${noun}s`): string {
  return `${formatCount(count)} ${count === 1 ? noun : many}`
}

export function formatMs(ms: number | null): string {
  if (ms === null) return UNKNOWN
  const size = Math.abs(ms)
  if (size >= 1000) return `${withMinus((ms / 1000).toFixed(size >= 10_000 ? 1 : 2))} s`
  return `${withMinus(ms.toFixed(size >= 100 ? 0 : 1).replace(/\.0$/, ''))} ms`
}

export function formatUsd(usd: number | null): string {
  return usd === null ? UNKNOWN : `$${usd.toFixed(usd >= 1 ? 2 : 4)}`
}

/** Never rounds to none or all what is neither. */
export function formatPercent(share: number | null): string {
  if (share === null) return UNKNOWN
  if (share > 0 && share < 0.001) return '<0.1%'
  if (share > 0.999 && share < 1) return '>99.9%'
  const nearEdge = Math.min(share, 1 - share) < 0.1
  return `${Number((share * 100).toFixed(nearEdge ? 1 : 0))}%`
}

export function formatFraction({ k, n }: { k: number; n: number }): string {
  return n === 0 ? UNKNOWN : `${formatCount(k)}/${formatCount(n)}`
}

export function formatRate(rate: { k: number; n: number; low: number; high: number } | null): string {
  if (rate === null || rate.n === 0) return UNKNOWN
  return `${formatFraction(rate)} (${formatPercent(rate.low)} to ${formatPercent(rate.high)})`
}

export function formatRatio(ratio: number | null): string {
  if (ratio === null) return UNKNOWN
  return ratio >= 1000 ? formatCount(ratio) : ratio >= 0.1 && ratio < 10 ? ratio.toFixed(3) : ratio.toPrecision(3)
}

/** A difference of two rates, in percentage points. */
export function formatPoints(difference: number): string {
  const points = withMinus((difference * 100).toFixed(Math.abs(difference) < 0.1 ? 1 : 0).replace(/\.0$/, ''))
  return difference > 0 ? `+${points}` : points
}

export function formatP(p: number | null): string {
  return p === null ? UNKNOWN : p < 0.001 ? '<0.001' : p.toFixed(3)
}

export function withInterval(
  value: number | null,
  { low, high }: { low: number | null; high: number | null },
  format: (value: number) => string,
): string {
  if (value === null) return UNKNOWN
  return low === null || high === null ? format(value) : `${format(value)} (${format(low)} to ${format(high)})`
}

/** The first few names, and how many more there are. */
export function listSome(names: string[], most = 3): string {
  const rest = names.length - most
  return rest > 0 ? `${names.slice(0, most).join(', ')} and ${formatCount(rest)} more` : names.join(', ')
}

export function clip(text: string, length: number): string {
  return text.length <= length ? text : `${text.slice(0, length - 1).replace(/[\uD800-\uDBFF]$/, '')}…`
}

/** One line, free of the control and direction characters that could move a cursor or reorder its neighbours. */
export function oneLine(text: string): string {
  return text.replace(/[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}\p{Noncharacter_Code_Point}]+/gu, ' ')
}

/** Like `oneLine`, but it keeps the line breaks. */
export function printable(text: string): string {
  return text.split('\n').map(oneLine).join('\n')
}

/** JSON escapes only the first 32 control characters by itself. */
export function printableJson(value: unknown): string {
  return JSON.stringify(value ?? null, null, 2).replace(/[\u007f-\u009f\p{Zl}\p{Zp}\p{Bidi_Control}]/gu, jsonEscape)
}

/** A rough length of time, for what is yet to come. */
export function formatDuration(ms: number): string {
  const seconds = Math.max(1, Math.round(ms / 1000))
  if (seconds < 90) return `${seconds} s`
  const minutes = Math.round(seconds / 60)
  return minutes < 90 ? `${minutes} min` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`
}

/** One line of bounded length. */
export function excerpt(text: string, length: number): string {
  return clip(oneLine(text).replace(/\s+/g, ' ').trim(), length)
}
