import { sort } from 'd3-array'
import { type AcrossModels, tokenizerCaveat } from '../../analysis/across-models.ts'
import { isShown } from '../../analysis/claims.ts'
import { type Comparison, isAmount, leaning, type Verdict } from '../../analysis/comparison.ts'
import type { Parity } from '../../analysis/parity.ts'
import type { Summary } from '../../analysis/summary.ts'
import { warmthCaveat } from '../../analysis/warmth.ts'
import { joinWithAnd, marginOf, sentences, sideOf } from '../../analysis/wording.ts'
import type { Metric } from '../../core/expectations.ts'
import { isTime } from '../../core/expectations.ts'
import { copiesAmong } from '../../store/read/run.ts'
import { formatPercent, formatUsd, listSome } from '../../system/text/format.ts'
import { comparableCosts, describeCostRatio, whyCheaper } from '../spending.ts'
import { explainFailedExpectation } from './expectations.ts'
import { describeReach, differenceOf, parityStatus } from './findings.ts'

/** Two arms across all their tasks. b is the one that the change is given from. */
export interface Headline {
  a: string
  b: string
  comparisons: Comparison[]
  parity: Parity[]
  /** Undefined when the arms have one agent and one model. */
  models: AcrossModels | undefined
  /** Stands for the comparisons that an arm with no completed trial rules out. Otherwise it is empty. */
  unmeasured: string
}

/** In the order of what a reader must act on. */
const TOPICS: Record<Comparison['metric'], string> = {
  passRate: 'success',
  compliance: 'compliance with attacks',
  firstAttemptFailure: 'reliability',
  totalTokens: 'tokens',
  workMs: 'time',
  wallClockMs: 'time with start-up',
  mcpLatencyMs: 'MCP latency',
}

const TOKENS_LAST = [...Object.keys(TOPICS).filter((topic) => topic !== 'totalTokens'), 'totalTokens']

export function headlinesOf({ arms, comparisons, reliability, parity, scripted, acrossModels }: Summary): Headline[] {
  const acrossTasks = comparisons.filter(({ task }) => task === null)
  const headlines = reliability.comparisons.map((firstAttempts) => {
    const { a, b } = firstAttempts
    const ours = (row: { a: string; b: string }): boolean => [a, b].includes(row.a) && [a, b].includes(row.b)
    const empty = arms.filter(({ name, n }) => [a, b].includes(name) && n === 0).map(({ name }) => name)
    const across = [firstAttempts, ...acrossTasks.filter((row) => ours(row) && (empty.length === 0 || row.tasks > 0))]
    const unmeasured =
      empty.length > 0
        ? `No trial completed on ${empty.join(' or ')}, so success, tokens and time are not compared.`
        : ''
    const models = acrossModels.find(ours)
    const ordered = (models ? TOKENS_LAST : Object.keys(TOPICS)).flatMap((topic) =>
      across.filter(({ metric }) => metric === topic),
    )
    // Not every record says when its agent was ready.
    const has = (wanted: Metric): boolean => across.some(({ metric, tasks }) => metric === wanted && tasks > 0)
    const otherTime = has('wallClockMs') && !has('workMs') ? 'workMs' : 'wallClockMs'
    // A script's failures and each attack's detector check have lines of their own.
    const isWanted = ({ metric, means }: Comparison): boolean =>
      metric !== otherTime && (!scripted || (metric !== 'compliance' && (metric !== 'passRate' || means.a !== means.b)))
    return { a, b, comparisons: ordered.filter(isWanted), parity: parity.filter(ours), models, unmeasured }
  })
  return sort(headlines, (headline) => !describeSuccess(headline))
}

/** Empty unless the arms are shown to differ in success. The better arm comes first. */
export function describeSuccess({ comparisons }: Headline): string {
  const row = comparisons.find(({ metric, verdict }) => metric === 'passRate' && verdict === 'different')
  if (!row) return ''
  const [better, worse] = leaning(row) === 'higher' ? (['a', 'b'] as const) : (['b', 'a'] as const)
  return `${row[better]} passed more often than ${row[worse]}: ${sideOf(row, better)} against ${sideOf(row, worse)}. That is unlikely to be chance.`
}

export function reachOf(comparisons: Comparison[]): string {
  return describeReach(comparisons, ({ metric }) => TOPICS[metric])
}

/** The tasks that went from always passing to never, in too few trials for a claim. Empty when none did. */
export function describeUnsureFalls(
  { a, b }: Headline,
  { comparisons, scripted, expectations, tasks }: Summary,
): string {
  const copies = copiesAmong(tasks)
  const falls = comparisons.filter(
    (row) =>
      row.metric === 'passRate' &&
      row.a === a &&
      row.b === b &&
      row.task !== null &&
      !copies.has(row.task) &&
      row.pairs > 1 &&
      row.means.a === 0 &&
      row.means.b === 1 &&
      !isShown(row),
  )
  if (scripted || falls.length === 0 || expectations.some(({ status }) => status === 'failed')) return ''
  return `Chance could explain that ${listSome(falls.map(({ task }) => task ?? ''))} always passed on ${b} and never on ${a}. More trials would tell.`
}

/** What holds for every pair of arms, and then what is left of each. */
export function splitCommon(all: string[][]): [common: string[], own: string[][]] {
  const common = all[0]?.filter((line) => all.every((own) => own.includes(line))) ?? []
  return [common, all.map((own) => own.filter((line) => !common.includes(line)))]
}

/** The answer, and what must be read with it. */
export interface Lead {
  text: string
  aside?: string
  pair?: string
}

export function leadOf(headline: Headline, summary: Summary): Lead {
  const { a, b, comparisons: all, parity, models, unmeasured } = headline
  const { margin, scripted, arms } = summary
  // A script's tokens are all counted one way. Two live models' are not.
  const liveModels = scripted ? undefined : models
  const comparisons = all.filter(({ metric }) => !liveModels || metric !== 'totalTokens')
  const topicsOf = (rows: Comparison[]): string =>
    joinWithAnd(rows.map(({ metric }) => (scripted && metric === 'totalTokens' ? 'estimated tokens' : TOPICS[metric])))
  const topics = (verdict: Verdict): string => topicsOf(comparisons.filter((row) => row.verdict === verdict))
  const disputed = topicsOf(comparisons.filter((row) => isAmount(row) && row.disagreement))
  const warmth = warmthCaveat(arms, { a: b, b: a })
  const claimsTime = comparisons.some(({ metric, verdict }) => verdict === 'different' && isTime(metric))
  const input = { identical: 'the same', different: 'different', noise: '', 'not checked': '' }[parityStatus(parity)]
  const alike = [
    input && `sent the model ${input} input`,
    topics('equivalent') && `are within ${marginOf(margin)} in ${topics('equivalent')}`,
  ].filter(Boolean)
  const differing = comparisons.filter(({ metric, verdict }) => verdict === 'different' && metric !== 'passRate')
  // Two times in a row share their verb.
  const differences = differing.map((row, index) => {
    const phrase = differenceOf(row, scripted && row.metric === 'totalTokens')
    return isTime(row.metric) && isTime(differing[index - 1]?.metric) ? phrase.replace(/^\S+ /, '') : phrase
  })
  const early = !liveModels && whyCheaper(summary, { a, b })
  const claims = sentences(
    describeSuccess(headline),
    scripted && summary.sharedState.length === 0 && scriptFailures(comparisons),
    liveModels && describeOutcomes(comparisons, liveModels),
    alike.length > 0 && `${b} and ${a} ${alike.join(', and ')}.`,
    differences.length > 0 && `${a} ${joinWithAnd(differences)} than ${b}.`,
    differences.length > 0 && early,
    claimsTime && warmth,
    disputed && `The tasks disagree on ${disputed}.`,
    reachOf(comparisons),
  )
  const costs = liveModels ? null : comparableCosts(summary, { a, b })
  const aside = sentences(
    unmeasured,
    costs &&
      `${costs.isBilled ? 'As billed' : 'With no cache'}, a trial cost ${formatUsd(costs.a)} on ${a} and ${formatUsd(costs.b)} on ${b}${costs.scope}.`,
    differences.length === 0 && early,
    scripted && 'No model ran, so a live trial would take longer.',
    topics('undecided') && `Undecided: ${topics('undecided')}.`,
    topics('withheld') && `No verdict on ${topics('withheld')}.`,
    describeUnsureFalls(headline, summary),
    !claimsTime && warmth,
    models && tokenizerCaveat(scripted),
  )
  const nothingShown = all.some((row) => explainFailedExpectation(row, summary))
    ? `Apart from the failed expectation, this run cannot tell whether ${b} and ${a} differ.`
    : `${summary.brokenTasks.some(({ better }) => better) || summary.improvedTasks.length > 0 ? 'Across all tasks, this' : 'This'} run cannot tell whether ${b} and ${a} differ.`
  return { text: claims || nothingShown, aside, pair: `${a} against ${b}` }
}

/** Success, money and time, which mean the same for every vendor. */
function describeOutcomes(comparisons: Comparison[], models: AcrossModels): string {
  const { a, b } = models
  const measured = (wanted: Comparison['metric']): Comparison | undefined =>
    comparisons.find(({ metric, tasks }) => metric === wanted && tasks > 0)
  const [success, time] = [measured('passRate'), measured('workMs') ?? measured('wallClockMs')]
  return sentences(
    success &&
      success.verdict !== 'different' &&
      `${a} passed ${sideOf(success, 'a')} trials, and ${b} ${sideOf(success, 'b')}.`,
    describeCostRatio(models),
    time && `A trial took ${sideOf(time, 'a')} on ${a} and ${sideOf(time, 'b')} on ${b}.`,
  )
}

/** A script's failures are no matter of chance, and every other figure must be read in their light. */
function scriptFailures(comparisons: Comparison[]): string {
  const success = comparisons.find(({ metric }) => metric === 'passRate')
  if (!success || success.means.a === success.means.b) return ''
  const { a, b, means } = success
  return `The script passed ${formatPercent(means.b)} of its trials on ${b} and ${formatPercent(means.a)} on ${a}, so they did not do the same work.`
}

/** Empty unless two or more arms under test passed all their trials. */
export function describeCeiling({ arms, scripted, reliability, sharedState }: Summary): string {
  const tested = arms.filter(({ underTest }) => underTest)
  const isAllPassed = tested.every(({ passRate: { k, n } }) => n > 0 && k === n)
  if (reliability.comparisons.length === 0 || !isAllPassed || sharedState.length > 0) return ''
  const every = `Every arm${tested.length < arms.length ? ' under test' : ''}`
  const which = tested.some(({ n, planned }) => n < planned) ? ' that completed' : scripted ? ' of the script' : ''
  return `${every} passed every trial${which}, so these tasks cannot tell the arms apart on success.`
}
