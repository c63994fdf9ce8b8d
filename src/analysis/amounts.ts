import { mean } from 'd3-array'
import { formatRatio, listSome } from '../system/text/format.ts'
import { type AmountComparison, type AmountMetric, withoutEstimate, withReason } from './comparison.ts'
import type { ArmPair } from './matching.ts'
import type { Sample } from './sample.ts'
import type { Interval } from './stats/distributions.ts'
import { FEWEST_WITHOUT_VARIANCE, standardError } from './stats/mean-difference.ts'
import { geometricRatio, type Ratio, ratioRange } from './stats/ratio.ts'
import { totalRatio } from './stats/total-ratio.ts'
import { trialsToSettle } from './stats/trials-needed.ts'
import { marginOf } from './wording.ts'

/** A ratio that is at a limit but for rounding is at that limit. */
export const ROUNDING = 1 + 1e-9

export const ESTIMATES = "Estimated along the script's path."

const NO_RATIO = { ratio: null, ratioOfMeans: null, ratioOfMeans90: null, low90: null, high90: null, df: null }
const NO_CAVEAT = { trialsNeeded: null, known: false, crowded: false, disagreement: null }

export function isWithin({ low, high }: Interval, margin: number): boolean {
  return high <= margin * ROUNDING && 1 / low <= margin * ROUNDING
}

export function compareAmounts(
  armPair: ArmPair,
  metric: AmountMetric,
  sample: Sample,
  margin: number,
): AmountComparison {
  const empty: AmountComparison = Object.assign(withoutEstimate(armPair, metric, sample), NO_RATIO, NO_CAVEAT)
  if (sample.strata.length === 0) return empty
  const { caveat, parts, ...estimate } = geometricRatio(sample.strata, margin)
  const { low, verdict } = estimate
  const total = totalRatio(sample.strata)
  const reason = caveat && explain(caveat, low !== null, sample)
  const inTotal = { ratioOfMeans: total.ratio, ratioOfMeans90: total.ci90 }
  const row = heldToTotal(Object.assign(empty, estimate, { reason }, inTotal), margin)
  // More trials will not reconcile a total that is outside the margin with a ratio that is inside it.
  const isOpen = verdict === 'undecided' || isWithin({ low: total.ratio, high: total.ratio }, margin)
  if (row.verdict !== 'undecided' || caveat || !isOpen) return row
  const wider = standardError(total.parts).error > standardError(parts).error ? total.parts : parts
  return { ...row, trialsNeeded: trialsToSettle(wider, margin) }
}

/**
 * A script takes the same path every time, so one pair gives its size. That holds while all trials fall on one side of
 * the margin. Where a server's answers vary across it, the test decides as in a live run.
 */
export function compareScriptedTokens(tested: AmountComparison, sample: Sample, margin: number): AmountComparison {
  const { ratioOfMeans: total } = tested
  if (total === null) return tested
  const range = ratioRange(sample.strata)
  const { low, high } = range
  const isBeyond = Math.max(low, 1 / high) > margin * ROUNDING
  if (!isBeyond && !isWithin(range, margin)) return withReason(tested, ESTIMATES)
  const bounds = { low, high, low90: low, high90: high, ratioOfMeans90: { low: total, high: total } }
  const untested = { df: null, p: null, trialsNeeded: null, known: true, reason: ESTIMATES }
  return heldToTotal({ ...tested, ...bounds, ...untested, verdict: isBeyond ? 'different' : 'equivalent' }, margin)
}

/**
 * The gap between two arms' times moves by about this much from run to run, with the state of the machine. All of one
 * run's trials share that, so its interval does not show it. Beside a model's time it is nothing.
 */
const DRIFT_MS = 5

/** A verdict on a script's time stands only if it would stand with the gap moved by the drift. */
export function heldToDrift(row: AmountComparison, { strata }: Sample, margin: number): AmountComparison {
  const { verdict, low, high, low90, high90 } = row
  if (low === null || high === null || low90 === null || high90 === null) return row
  const drift = 1 + (mean(strata, ({ a, b }) => DRIFT_MS / (mean([...a, ...b]) ?? Number.NaN)) ?? 0)
  if (verdict === 'undecided' || (verdict === 'different' && Math.max(low, 1 / high) > drift)) return row
  if (verdict === 'equivalent' && isWithin({ low: low90 / drift, high: high90 * drift }, margin)) return row
  return withReason(
    { ...row, verdict: 'undecided' },
    `With trials this short, a verdict would rest on less than ${DRIFT_MS} ms, by which the gap moves between runs.`,
  )
}

/** The ratio weighs a cheap trial as much as a costly one. A user pays the total, so no verdict may contradict it. */
function heldToTotal(row: AmountComparison, margin: number): AmountComparison {
  const { verdict, ratio, ratioOfMeans: total, ratioOfMeans90: interval } = row
  if (ratio === null || total === null) return row
  // A report may turn the comparison round, so this must read the same beside a ÷ b and b ÷ a.
  const [higher, lower] = total < 1 ? [row.b, row.a] : [row.a, row.b]
  const inTotal = `The total on ${higher} is ${formatRatio(Math.max(total, 1 / total))} times that on ${lower}`
  const open = (why: string): AmountComparison => withReason({ ...row, verdict: 'undecided' }, `${inTotal}, ${why}.`)
  if (verdict === 'equivalent' && !(interval && isWithin(interval, margin))) {
    const is = isWithin({ low: total, high: total }, margin) ? 'is not shown to be' : 'is not'
    return open(`which ${is} within ${marginOf(margin)}`)
  }
  return verdict === 'different' && (ratio - 1) * (total - 1) < 0 ? open('which points the other way') : row
}

function explain(caveat: NonNullable<Ratio['caveat']>, hasInterval: boolean, { strata }: Sample): string {
  if (caveat === 'no variance') {
    return hasInterval
      ? 'The ratio never varied, so its interval has no width.'
      : `The ratio never varied, but it takes ${FEWEST_WITHOUT_VARIANCE} pairs to rely on that.`
  }
  const single = strata.filter(({ a, b }) => Math.min(a.length, b.length) < 2).map(({ task }) => task)
  const where = single.length < strata.length ? ` (${listSome(single)})` : ''
  return `One trial a side${where} shows no spread, so there is no interval. It takes 2 or more of each task.`
}
