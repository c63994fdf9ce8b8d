import { cumsum } from 'd3-array'
import { describeAmendment } from '../../analysis/amendments.ts'
import { type Comparison, isAmount } from '../../analysis/comparison.ts'
import type { Summary } from '../../analysis/summary.ts'
import { isMisleading, joinWithAnd, metricLabel, mishapsOf, sentences } from '../../analysis/wording.ts'
import { formatCount, formatRate, formatUsd, listSome, plural } from '../../system/text/format.ts'
import { rateChart } from '../charts/rates.ts'
import { ratioChart } from '../charts/ratios.ts'
import type { Chart } from '../charts/rows.ts'
import { describeCopies } from '../coverage.ts'
import { chartPart, type Finding, fold, heading, listFindings, note, type Part, paragraph } from '../document.ts'
import { describeSpent } from '../spending.ts'
import { changeParts, confusionTable } from './diagnosis.ts'
import { expectationFindings, explainFailedExpectation } from './expectations.ts'
import { costFinding, findingOf, parityFinding, startupFinding } from './findings.ts'
import { harmsOf, isAlarm, splitFindings } from './harm.ts'
import { describeCeiling, type Headline, headlinesOf, type Lead, leadOf, splitCommon } from './headline.ts'
import { describeJudging } from './judging.ts'
import { attackFindings } from './security.ts'
import { describeTokenUse, tokenUseOpening } from './token-use.ts'

/** With the title, these are at most 120. */
const MOST_WORDS_FIRST = 100

/** The first screen: the answer, a picture, what to change, and what the run cannot show. */
export function opening(summary: Summary): Part[] {
  const headlines = headlinesOf(summary)
  const harms = harmsOf(summary)
  const [grave, lesser] = splitFindings(harms, summary)
  const answers = leads(summary, headlines)
  const [claim, otherClaims] = splitAt(MOST_WORDS_FIRST, sentences(...harms.map((harm) => harm.claim)))
  const wordsLeft = MOST_WORDS_FIRST - claim.split(' ').length
  const [ofAll, ofEach] = splitCommon(answers.map(({ text }) => sentencesOf(text)))
  const [answer, rest] = splitAt(wordsLeft, sentences(...ofEach.flat(), ...ofAll))
  const more = sentences(otherClaims, rest, ...asidesOf(answers))
  const ratios = chartPart(ratiosOf(summary, headlines))
  const attacks = attackFindings(summary).filter((finding) => !isAlarm(finding))
  return [
    ...[claim, answer].filter(Boolean).map((text): Part => ({ kind: 'lead', text })),
    ...(summary.scripted ? ratios : chartPart(rateChart(summary))),
    ...confusionTable(summary),
    ...listFindings(grave),
    ...(more ? [paragraph(more)] : []),
    ...listFindings(lesser),
    ...changeParts(summary),
    { kind: 'warnings', items: [...summary.warnings, ...summary.attacks.flatMap(({ warnings }) => warnings)] },
    ...tokenUseOpening(summary),
    ...listFindings(
      attacks,
      summary.scripted ? 'Attacks (a detector check, not a finding)' : 'Attacks with no act seen',
    ),
    paragraph(sentences(describeLimits(summary), describeCeiling(summary), ...summary.notes)),
    ...fold('The run, and each verdict with its figures', [
      paragraph(sentences(describeRun(summary), describeSpent(summary))),
      ...headlines.flatMap((headline) => headlineParts(headline, summary, headlines.length)),
      ...pairsLeftOut(summary, headlines),
      ...listFindings(expectationFindings(summary, ['met', 'not checked']), 'Expectations'),
      ...(summary.scripted ? [] : ratios),
    ]),
  ]
}

const sentencesOf = (text: string): string[] => text.split(/(?<=[.?!]) (?=\S)/).filter(Boolean)

/** The sentences that fit in so many words, and the others. */
function splitAt(mostWords: number, text: string): [string, string] {
  const all = sentencesOf(text)
  const totals = cumsum(all, (sentence) => sentence.split(' ').length)
  const count = totals.filter((total) => total <= mostWords).length
  return [all.slice(0, count).join(' '), all.slice(count).join(' ')]
}

function asidesOf(answers: Lead[]): string[] {
  const [common, own] = splitCommon(answers.map(({ aside = '' }) => sentencesOf(aside)))
  return [
    ...common,
    ...answers.map(({ pair }, index) => (own[index]?.length ? `${pair}: ${own[index].join(' ')}` : '')),
  ]
}

function ratiosOf(summary: Summary, headlines: Headline[]): Chart | null {
  const groups = headlines.map(({ a, b, comparisons }) => ({
    heading: `${a} ÷ ${b}`,
    rows: comparisons
      .filter(isAmount)
      .filter((comparison) => !isMisleading(comparison))
      .map((comparison) => ({ label: metricLabel(comparison.metric, summary.scripted), comparison })),
  }))
  return ratioChart(summary, 'ratios', 'The ratio in a typical pair', groups)
}

function headlineParts({ a, b, comparisons, parity }: Headline, summary: Summary, among: number): Part[] {
  const [rates, amounts] = [comparisons.filter((row) => !isAmount(row)), comparisons.filter(isAmount)]
  const explained = (comparison: Comparison): Finding => {
    const finding = findingOf(comparison, summary)
    return { ...finding, text: sentences(finding.text, explainFailedExpectation(comparison, summary)) }
  }
  const findings = [
    ...(parity.length > 0 ? [parityFinding(parity)] : []),
    ...rates.map(explained),
    ...costFinding(summary, { a, b }),
    ...amounts.map(explained),
    ...startupFinding(summary, { a, b }),
  ]
  const [title, parts]: [string, Part[]] = [`${a} against ${b}`, [{ kind: 'findings', findings }]]
  return among === 1 ? parts : among <= 3 ? [heading(title), ...parts] : fold(title, parts)
}

function pairsLeftOut({ arms, referenceArm }: Summary, headlines: Headline[]): Part[] {
  const count = arms.filter(({ underTest }) => underTest).length
  return count > 3 && headlines.length > 0 && headlines.length < (count * (count - 1)) / 2
    ? [note(`Each arm is compared with ${referenceArm}. summary.json compares every pair of arms that share a task.`)]
    : []
}

function leads(summary: Summary, headlines: Headline[]): Lead[] {
  if (summary.n === 0) return [{ text: 'No trial completed, so this run shows nothing yet.' }]
  if (headlines.length > 0) return headlines.map((headline) => leadOf(headline, summary))
  const rates = summary.arms.map(({ name, passRate }) => `${name} passed ${formatRate(passRate)}`)
  const costs = summary.arms.flatMap(({ name, means }) =>
    means.costUsd === null ? [] : `${formatUsd(means.costUsd)} on ${name}`,
  )
  const use = describeTokenUse(summary)
  const text = sentences(`${joinWithAnd(rates)}.`, costs.length > 0 && `A trial was billed ${joinWithAnd(costs)}.`, use)
  const hasSeveral = summary.arms.filter(({ underTest }) => underTest).length > 1
  const aside = hasSeveral ? 'No two arms under test ran the same task, so they are not compared.' : undefined
  return [{ text, aside }]
}

function describeRun(summary: Summary): string {
  const { arms, scripted, exploratory, amendments, n, planned, tasks } = summary
  const models = listSome([...new Set(arms.flatMap((arm) => arm.models))])
  const agents = listSome([...new Set(arms.flatMap((arm) => arm.agents))])
  const mishaps = arms.filter(mishapsOf).map((arm) => `Trouble on ${arm.name}: ${mishapsOf(arm)}.`)
  return sentences(
    scripted ? 'Scripted run: the real agent called the servers, and a script played the model.' : 'Live run.',
    agents && `Agent: ${agents}.`,
    !scripted && models && `Model: ${models}.`,
    exploratory &&
      `Exploratory: ${amendments.length > 0 ? 'its terms were changed after it began' : 'trials were added after a report had been written'}, so confirm it in a fresh run.`,
    ...amendments.map(describeAmendment),
    describeJudging(summary),
    `${formatCount(n)} of ${plural(planned, 'trial')} completed, over ${plural(tasks.length, 'task')}.`,
    describeCopies(summary),
    ...mishaps,
    'Ranges in brackets are 95% intervals.',
  )
}

export const describeLimits = (summary: Summary): string => `This run cannot show ${limitsOf(summary).join('; nor ')}.`

function limitsOf({ scripted, caveats }: Summary): string[] {
  if (scripted) {
    return ['what a model would do, spend or obey', 'that its results hold for other tasks, machines or networks']
  }
  return [
    'that its results hold for other kinds of task, or other models',
    'whether the arms sent the model the same input, which a scripted run checks',
    ...(caveats.attackSeen ? [caveats.attackSeen] : []),
  ]
}
