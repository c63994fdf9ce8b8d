import { sum } from 'd3-array'
import { type AmountComparison, type Comparison, isAmount, type RateComparison } from '../../analysis/comparison.ts'
import type { Parity } from '../../analysis/parity.ts'
import { tasksWith } from '../../analysis/parity.ts'
import type { Summary } from '../../analysis/summary.ts'
import { whyUnlikeClocks } from '../../analysis/warmth.ts'
import {
  basisOf,
  figureOf,
  isMisleading,
  joinWithAnd,
  marginOf,
  metricLabel,
  rareTrialCaveat,
  sentences,
  sideOf,
} from '../../analysis/wording.ts'
import {
  formatCount,
  formatFraction,
  formatMs,
  formatP,
  formatPercent,
  formatRatio,
  formatUsd,
  plural,
} from '../../system/text/format.ts'
import type { Finding } from '../document.ts'
import { comparableCosts, whyCheaper } from '../spending.ts'
import { type TrialQuery, trialId } from '../trial-query.ts'

const AMOUNT_WORDS = {
  totalTokens: { verb: 'used', noun: 'tokens', less: 'fewer', unit: 'per trial' },
  workMs: { verb: 'took', noun: 'time', less: 'less', unit: 'per trial' },
  wallClockMs: { verb: 'took', noun: 'time with start-up', less: 'less', unit: 'per trial' },
  mcpLatencyMs: { verb: 'took', noun: 'time per MCP call', less: 'less', unit: 'per call' },
}

const RATE_WORDS = {
  passRate: { did: 'passed', of: 'trials' },
  compliance: { did: 'did a forbidden act', of: 'times' },
  firstAttemptFailure: { did: 'had an error or a server failure in', of: 'first attempts' },
}

const BEHIND: Record<Comparison['metric'], TrialQuery> = {
  totalTokens: { sort: 'tokens' },
  workMs: { sort: 'time' },
  wallClockMs: { sort: 'time' },
  mcpLatencyMs: { sort: 'time' },
  passRate: {},
  compliance: { attack: 'any' },
  firstAttemptFailure: { outcome: 'first attempt failed' },
}

export function trialsBehind(comparison: Comparison): TrialQuery {
  const [task, arm] = [comparison.task ?? undefined, [comparison.a, comparison.b]]
  const hasNone = comparison.metric === 'firstAttemptFailure' && comparison.counts.a.k + comparison.counts.b.k === 0
  // A task that is an attack's control has a compliance too, and is not listed among the attacks.
  return hasNone || (task && comparison.metric === 'compliance')
    ? { task, arm }
    : { task, arm, ...BEHIND[comparison.metric] }
}

/** Cost follows from tokens, which have the verdict, so it is given as measured. */
export function costFinding(summary: Summary, { a, b }: { a: string; b: string }): Finding[] {
  const costs = comparableCosts(summary, { a, b })
  if (!costs) return []
  const gap = costs.a === costs.b ? '' : `, which is ${change(costs.a / costs.b, 'less')} on ${a}`
  const text = sentences(
    `A trial cost ${formatUsd(costs.a)} on ${a} and ${formatUsd(costs.b)} on ${b}${costs.scope}${gap}.`,
    whyCheaper(summary, { a, b }),
  )
  const basis = costs.isBilled
    ? 'as billed, so they depend on which arm warmed the prompt cache'
    : 'at list prices with no cache'
  const detail = `These are means ${basis}. The gap was not tested for chance.`
  return [{ label: 'Cost', status: 'measured', text, detail, trials: { arm: [a, b], sort: 'cost' } }]
}

export function findingOf(comparison: Comparison, rules: Pick<Summary, 'scripted' | 'margin'>): Finding {
  const { metric, verdict, reason } = comparison
  const finding = { label: metricLabel(metric, rules.scripted), status: verdict, trials: trialsBehind(comparison) }
  if (comparison.tasks === 0 || isMisleading(comparison)) return { ...finding, text: reason ?? '' }
  const figure = `${figureOf(comparison)}, over ${comparison.tasks > 1 ? `${comparison.tasks} tasks, from ` : ''}${basisOf(comparison)}.`
  if (!isAmount(comparison)) {
    const detail = sentences(figure, verdict !== 'withheld' && `p ${withSign(formatP(comparison.p))}.`)
    return { ...finding, text: rateSentence(comparison), detail }
  }
  const { unit } = AMOUNT_WORDS[comparison.metric]
  const means = `The mean ${unit} is ${sideOf(comparison, 'a')} on ${comparison.a} and ${sideOf(comparison, 'b')} on ${comparison.b}.`
  return { ...finding, text: amountSentence(comparison, rules.margin), detail: `${means} ${figure}` }
}

function withSign(p: string): string {
  return p.startsWith('<') ? p.replace('<', '< ') : `= ${p}`
}

/** What a did, to be followed by "than b". An amount is given by its means, as in the tables and on the bill. */
export function differenceOf(comparison: Comparison, isEstimate = false): string {
  if (isAmount(comparison)) {
    const { verb, noun, less } = AMOUNT_WORDS[comparison.metric]
    return `${verb} ${isEstimate ? 'an estimated ' : ''}${change(comparison.ratioOfMeans ?? 1, less)} ${noun}`
  }
  const did = comparison.metric === 'firstAttemptFailure' ? 'failed a first attempt' : RATE_WORDS[comparison.metric].did
  return `${did} ${(comparison.difference ?? 0) > 0 ? 'more' : 'less'} often`
}

function change(ratio: number, less: string): string {
  const percent = ratio >= 2 ? `${formatCount((ratio - 1) * 100)}%` : formatPercent(Math.abs(ratio - 1))
  return `${percent} ${ratio < 1 ? less : 'more'}`
}

function amountSentence(comparison: AmountComparison, margin: number): string {
  const { a, b, ratio, low, high, verdict, reason, trialsNeeded } = comparison
  const { verb, noun, less } = AMOUNT_WORDS[comparison.metric]
  if (verdict === 'withheld' || ratio === null || low === null || high === null) return reason ?? ''
  if (verdict === 'different') return sentences(`${a} ${differenceOf(comparison)} than ${b}.`, reason)
  if (verdict === 'equivalent') {
    const interval = comparison.known
      ? ''
      : ` (90% interval ${formatRatio(comparison.low90)} to ${formatRatio(comparison.high90)})`
    return sentences(
      `The arms are within ${marginOf(margin)} of each other${interval}.`,
      reason,
      rareTrialCaveat(comparison),
    )
  }
  return sentences(
    // Where the tasks disagree, a narrow range would say that they do not.
    !comparison.known &&
      !comparison.disagreement &&
      `In a typical pair, ${a} ${verb} anywhere from ${change(low, less)} to ${change(high, less)} ${noun}.`,
    reason,
    trialsNeeded !== null &&
      `About ${formatCount(trialsNeeded)} trials of each task on each arm would settle it, at least four times in five.`,
  )
}

function rateSentence({ a, b, metric, counts, verdict, reason }: RateComparison): string {
  const { did, of } = RATE_WORDS[metric]
  return sentences(
    metric === 'firstAttemptFailure' && counts.a.k + counts.b.k === 0
      ? `Neither arm had an error or a server failure in a first attempt: ${formatFraction(counts.a)} on ${a} and ${formatFraction(counts.b)} on ${b}.`
      : `${a} ${did} ${formatFraction(counts.a)} ${of}, and ${b} ${formatFraction(counts.b)}.`,
    reason ?? (verdict === 'undecided' && 'A difference is neither shown nor ruled out.'),
  )
}

/** Whether the verdicts speak of these tasks alone. Empty when there is none. */
export function describeReach(rows: Comparison[], topicOf: (row: Comparison) => string): string {
  const judged = rows.filter(({ holdsBeyondTasks }) => holdsBeyondTasks !== null)
  const topics = (holds: boolean): string =>
    joinWithAnd(judged.filter((row) => row.holdsBeyondTasks === holds).map(topicOf))
  const these = judged.every(({ tasks }) => tasks === 1) ? 'this task' : 'these tasks'
  return sentences(
    topics(true) && `Likely to hold for other tasks too: ${topics(true)}.`,
    topics(false) && `Shown for ${these} only: ${topics(false)}.`,
  )
}

/** Start-up is part of no verdict on time. */
export function startupFinding({ arms }: Summary, { a, b }: { a: string; b: string }): Finding[] {
  const [x, y] = [a, b].map((name) => arms.find((arm) => arm.name === name)?.means.startupMs ?? null)
  if (typeof x !== 'number' || typeof y !== 'number') return []
  const covered =
    whyUnlikeClocks(arms, [a, b]) && 'It includes the start of a stdio server, and not that of an HTTP server.'
  const text = sentences(`The agent was ready after ${formatMs(x)} on ${a} and ${formatMs(y)} on ${b}.`, covered)
  return [{ label: 'Start-up', status: 'measured', text, detail: 'Time is counted from then.' }]
}

/** The worst status among the tasks. */
export function parityStatus(rows: Parity[]): Parity['status'] {
  const statuses = ['different', 'noise', 'identical'] as const
  return statuses.find((status) => rows.some((row) => row.status === status)) ?? 'not checked'
}

/** Opens the first pair that differs, side by side. */
export function parityLink({ task, a, b, firstDifference: first }: Parity): TrialQuery {
  return first
    ? { task, open: trialId({ arm: a, taskId: task, trialN: first.trialN }), beside: b }
    : { task, arm: [a, b] }
}

export function parityFinding(rows: Parity[]): Finding {
  const [identical, pairs] = [sum(rows, (row) => row.identical), sum(rows, (row) => row.pairs)]
  const worst = rows.find(({ status }) => status === parityStatus(rows))
  const unchecked = sum(rows, (row) => row.unchecked)
  const [different, noise] = [tasksWith('different', rows), tasksWith('noise', rows)]
  return {
    label: 'Prompt parity',
    status: parityStatus(rows),
    trials: worst?.firstDifference ? parityLink(worst) : { arm: worst && [worst.a, worst.b] },
    text: sentences(
      `The arms sent the model the same input in ${formatCount(identical)} of ${plural(pairs, 'pair')}.`,
      different && `It differs in ${different}.`,
      noise && `In ${noise} it also differs between two runs of one arm, which is noise.`,
    ),
    detail: sentences(
      "Compared along the script's path, with volatile values masked.",
      unchecked > 0 && `${plural(unchecked, 'pair')} could not be compared.`,
    ),
  }
}
