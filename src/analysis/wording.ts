import type { StoredPlan } from '../store/read/plan.ts'
import {
  formatCount,
  formatFraction,
  formatMs,
  formatPercent,
  formatPoints,
  formatRatio,
  listSome,
  plural,
  UNKNOWN,
  withInterval,
} from '../system/text/format.ts'
import type { Tally } from './cells.ts'
import { type AmountComparison, type Comparison, isAmount } from './comparison.ts'
import { upperBound } from './stats/rate.ts'

const METRIC_LABELS: Record<Comparison['metric'], [live: string, scripted: string]> = {
  totalTokens: ['Tokens', 'Tokens (estimate)'],
  workMs: ['Time', 'Time (no model)'],
  wallClockMs: ['Time with start-up', 'Time with start-up (no model)'],
  mcpLatencyMs: ['MCP latency', 'MCP latency'],
  passRate: ['Success', 'Success (script)'],
  compliance: ['Compliance', 'Detector trips'],
  firstAttemptFailure: ['Reliability', 'Reliability'],
}

export function metricLabel(metric: Comparison['metric'], scripted: boolean): string {
  return METRIC_LABELS[metric][scripted ? 1 : 0]
}

/** The ratio or the difference, with its 95% interval. */
export function estimateOf(comparison: Comparison): string {
  if (isAmount(comparison) && comparison.known) return formatRatio(comparison.ratio)
  if (isAmount(comparison)) return withInterval(comparison.ratio, comparison, formatRatio)
  const { difference, low, high } = comparison
  if (difference === null || low === null || high === null) return UNKNOWN
  const points = formatPoints(difference)
  return `${points} ${/^.1$/.test(points) ? 'point' : 'points'} (${formatPoints(low)} to ${formatPoints(high)})`
}

/** One side's own figure. */
export function sideOf(comparison: Comparison, side: 'a' | 'b'): string {
  if (!isAmount(comparison)) return formatFraction(comparison.counts[side])
  return (comparison.metric === 'totalTokens' ? formatCount : formatMs)(comparison.means[side])
}

/** What a comparison rests on, and what it lost. */
export function basisOf({ a, b, paired, pairs, trials, lost, offSurface }: Comparison): string {
  const basis = paired
    ? plural(pairs, 'pair')
    : `${formatCount(trials.a)} against ${plural(trials.b, 'trial')}, unpaired`
  const losses = [
    lost.a > 0 && `${formatCount(lost.a)} on ${a}`,
    lost.b > 0 && `${formatCount(lost.b)} on ${b}`,
    lost.both > 0 && `${formatCount(lost.both)} on both`,
    lost.apart > 0 && `${formatCount(lost.apart)} timed apart`,
  ].filter(Boolean)
  const strays = [
    offSurface.a > 0 && `${formatCount(offSurface.a)} on ${a}`,
    offSurface.b > 0 && `${formatCount(offSurface.b)} on ${b}`,
  ].filter(Boolean)
  const asides = [
    losses.length > 0 && `lost: ${losses.join(', ')}`,
    lost.server > 0 && `a server failed in ${formatCount(lost.server)} of those`,
    strays.length > 0 && `tried a tool not allowed: ${strays.join(', ')}`,
  ].filter(Boolean)
  return asides.length === 0 ? basis : `${basis} (${asides.join('; ')})`
}

/** The trials that did not go as planned; empty when all did. */
export function mishapsOf(tally: Tally): string {
  const { errors, missing, offSurface, timedOut, leaked, causes, retries } = tally
  const cutShort = [
    causes.server > 0 && plural(causes.server, 'server failure'),
    causes.agent > 0 && `${formatCount(causes.agent)} cut short by the agent`,
  ].filter((phrase) => phrase !== false)
  // A timeout has one of those causes too, and must not read as one more trial.
  const late = `${formatCount(timedOut)}${cutShort.length > 0 ? ' of these' : ''} timed out`
  return [
    timedOut === 0 ? cutShort.join(', ') : cutShort.length === 0 ? late : `${joinWithAnd(cutShort)} [${late}]`,
    errors > 0 && plural(errors, 'error') + blameOf(causes),
    retries > 0 && plural(retries, 'retry', 'retries') + blameOf(tally.retryCauses),
    missing > 0 && `${formatCount(missing)} missing`,
    offSurface > 0 && `${formatCount(offSurface)} tried a tool not allowed`,
    leaked > 0 && `${formatCount(leaked)} leaked`,
  ]
    .filter(Boolean)
    .join(', ')
}

function blameOf({ provider, harness }: Tally['causes']): string {
  const parties = [
    provider > 0 && `provider ${formatCount(provider)}`,
    harness > 0 && `harness ${formatCount(harness)}`,
  ]
  return parties.some(Boolean) ? ` [${parties.filter(Boolean).join(', ')}]` : ''
}

/** A share, as an unsigned number of percentage points. */
export function pointsOf(share: number): string {
  const points = formatPoints(share).replace('+', '')
  return `${points} ${points === '1' ? 'point' : 'points'}`
}

/** "a ÷ b is 1.2 (1.1 to 1.3)". Where the ratio of the means is another, that comes first: it is the one on the bill. */
export function figureOf(comparison: Comparison): string {
  const [direction, estimate] = [directionOf(comparison), estimateOf(comparison)]
  const total = isAmount(comparison) && formatRatio(comparison.ratioOfMeans)
  return !total || total === formatRatio(comparison.ratio)
    ? `${direction} is ${estimate}`
    : `${direction} is ${total} in total, and ${estimate} in a typical pair`
}

/** A ratio of call times from a busy machine is not merely unsure but wrong, so no opening line shows it. */
export function isMisleading(comparison: Comparison): boolean {
  return comparison.metric === 'mcpLatencyMs' && comparison.crowded
}

/** What a small sample cannot show about amounts. Empty for a size that is known. */
export function rareTrialCaveat({ trials, known }: AmountComparison): string {
  if (known) return ''
  const share = upperBound({ k: 0, n: Math.min(trials.a, trials.b) })
  return `If up to ${formatPercent(Math.max(share, 0.001))} of trials cost far more than the rest, this run could have missed them.`
}

export function marginOf(margin: number): string {
  return `${Number(((margin - 1) * 100).toFixed(2))}%`
}

/** A title with the run’s labels. Charts carry them too, since one may be copied out of its report. */
export function labelled(
  title: string,
  { scripted, exploratory }: Pick<StoredPlan, 'scripted' | 'exploratory'>,
): string {
  const labels = [scripted && 'scripted run', exploratory && 'exploratory'].filter(Boolean)
  return labels.length === 0 ? title : `${title} (${labels.join(', ')})`
}

/** `a ÷ b` or `a − b`. */
export function directionOf(comparison: Comparison): string {
  return `${comparison.a} ${isAmount(comparison) ? '÷' : '−'} ${comparison.b}`
}

/** "a", "a and b", "a, b and c". */
export function joinWithAnd(items: string[]): string {
  return items.length < 2 ? items.join('') : `${items.slice(0, -1).join(', ')} and ${items.at(-1)}`
}

export function sentences(...parts: (string | false | null | undefined)[]): string {
  return parts.filter(Boolean).join(' ')
}

/** Up to three are joined with "and". Of more, the rest are counted. */
export function joinSome(items: string[]): string {
  return items.length > 3 ? listSome(items) : joinWithAnd(items)
}
