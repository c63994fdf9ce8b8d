import { type AcrossModels, tokenizerCaveat } from '../../analysis/across-models.ts'
import { describeAmendment } from '../../analysis/amendments.ts'
import { type Comparison, isAmount, type Verdict } from '../../analysis/comparison.ts'
import type { Parity } from '../../analysis/parity.ts'
import type { Summary } from '../../analysis/summary.ts'
import { warmthCaveat } from '../../analysis/warmth.ts'
import {
  isMisleading,
  joinWithAnd,
  marginOf,
  metricLabel,
  mishapsOf,
  sentences,
  sideOf,
} from '../../analysis/wording.ts'
import { formatCount, formatPercent, formatRate, listSome, plural } from '../../text/format.ts'
import { ratioChart } from '../charts/ratios.ts'
import { chartPart, type Finding, heading, type Part, paragraph } from '../document.ts'
import { describeCostRatio } from '../spending.ts'
import { differenceOf, findingOf, parityFinding, parityStatus } from './findings.ts'
import { describeJudging } from './judging.ts'
import { attackFindings } from './security.ts'
import { describeTokenUse, tokenUseOpening } from './token-use.ts'

interface Headline {
  a: string
  b: string
  comparisons: Comparison[]
  parity: Parity[]
  /** Undefined when the arms have one agent and one model. */
  models: AcrossModels | undefined
}

const TOPICS: Record<Comparison['metric'], string> = {
  totalTokens: 'tokens',
  wallClockMs: 'time',
  mcpLatencyMs: 'MCP latency',
  firstAttemptFailure: 'reliability',
  passRate: 'success',
  compliance: 'compliance with attacks',
}

const TOKENS_LAST = ['passRate', 'wallClockMs', 'mcpLatencyMs', 'firstAttemptFailure', 'compliance', 'totalTokens']

/** The first screen: whether the arms differ, by how much, how sure that is, and what the run cannot show. */
export function opening(summary: Summary): Part[] {
  const headlines = headlinesOf(summary)
  const attacks = attackFindings(summary)
  const expectations = summary.expectations.map(
    ({ name, status, detail }): Finding => ({ label: `Expect ${name}`, status, text: detail }),
  )
  const groups = headlines.map(({ a, b, comparisons }) => ({
    heading: `${a} ÷ ${b}`,
    rows: comparisons
      .filter(isAmount)
      .filter((comparison) => !isMisleading(comparison))
      .map((comparison) => ({ label: metricLabel(comparison.metric, summary.scripted), comparison })),
  }))
  return [
    ...leads(summary, headlines),
    paragraph(describeRun(summary)),
    { kind: 'warnings', items: summary.warnings },
    ...tokenUseOpening(summary),
    ...headlines.flatMap(({ a, b, comparisons, parity }): Part[] => [
      ...(headlines.length > 1 ? [heading(`${a} against ${b}`)] : []),
      {
        kind: 'findings',
        findings: [
          ...(parity.length > 0 ? [parityFinding(parity)] : []),
          ...comparisons.map((comparison) => findingOf(comparison, summary)),
        ],
      },
    ]),
    paragraph(sentences(`This run cannot show ${limitsOf(summary).join('; nor ')}.`, ...summary.notes)),
    ...titled(summary.scripted ? 'Attacks (a detector check, not a finding)' : 'Attacks', attacks),
    { kind: 'warnings', items: summary.attacks.flatMap(({ warnings }) => warnings) },
    ...titled('Expectations', expectations),
    ...chartPart(ratioChart(summary, 'ratios', 'Ratios across tasks', groups)),
  ]
}

function titled(title: string, findings: Finding[]): Part[] {
  return findings.length === 0 ? [] : [heading(title), { kind: 'findings', findings }]
}

function headlinesOf({ comparisons, reliability, parity, scripted, acrossModels }: Summary): Headline[] {
  return reliability.comparisons.map((firstAttempts) => {
    const { a, b } = firstAttempts
    const ours = (row: { a: string; b: string }): boolean => row.a === a && row.b === b
    const across = [firstAttempts, ...comparisons.filter((row) => row.task === null && ours(row))]
    const models = acrossModels.find(ours)
    const ordered = (models ? TOKENS_LAST : Object.keys(TOPICS)).flatMap((topic) =>
      across.filter(({ metric }) => metric === topic),
    )
    // Each attack's detector check has a line of its own.
    const shown = ordered.filter(({ metric }) => !scripted || metric !== 'compliance')
    return { a, b, comparisons: shown, parity: parity.filter(ours), models }
  })
}

function leads(summary: Summary, headlines: Headline[]): Part[] {
  if (summary.n === 0) return [{ kind: 'lead', text: 'No trial completed, so this run shows nothing yet.' }]
  if (headlines.length > 0) return headlines.map((headline) => lead(headline, summary))
  const rates = summary.arms.map(({ name, passRate }) => `${name} passed ${formatRate(passRate)}`)
  const use = describeTokenUse(summary)
  if (use) return [{ kind: 'lead', text: `${joinWithAnd(rates)}. ${use}` }]
  const aside = 'No two arms with a server ran the same task, so there is nothing to compare.'
  return [{ kind: 'lead', text: `${joinWithAnd(rates)}.`, aside }]
}

function lead({ a, b, comparisons: all, parity, models }: Headline, { margin, scripted, arms }: Summary): Part {
  // A script's tokens are all counted one way. Two live models' are not.
  const liveModels = scripted ? undefined : models
  const comparisons = all.filter(({ metric }) => !liveModels || metric !== 'totalTokens')
  const topicsOf = (rows: Comparison[]): string =>
    joinWithAnd(rows.map(({ metric }) => (scripted && metric === 'totalTokens' ? 'estimated tokens' : TOPICS[metric])))
  const topics = (verdict: Verdict): string => topicsOf(comparisons.filter((row) => row.verdict === verdict))
  const disputed = topicsOf(comparisons.filter((row) => isAmount(row) && row.disagreement))
  const warmth = warmthCaveat(arms, { a, b })
  const claimsTime = comparisons.some(
    ({ metric, verdict }) => verdict === 'different' && (metric === 'wallClockMs' || metric === 'mcpLatencyMs'),
  )
  const input = { identical: 'the same', different: 'different', noise: '', 'not checked': '' }[parityStatus(parity)]
  const alike = [
    input && `sent the model ${input} input`,
    topics('equivalent') && `are within ${marginOf(margin)} in ${topics('equivalent')}`,
  ].filter(Boolean)
  const differences = comparisons
    .filter(({ verdict }) => verdict === 'different')
    .map((row) => differenceOf(row, scripted && row.metric === 'totalTokens'))
    .map((phrase, index, all) => (all[index - 1]?.startsWith('took ') ? phrase.replace(/^took /, '') : phrase))
  const claims = sentences(
    scripted && scriptFailures(comparisons),
    liveModels && describeOutcomes(comparisons, liveModels),
    alike.length > 0 && `${a} and ${b} ${alike.join(', and ')}.`,
    differences.length > 0 && `${a} ${joinWithAnd(differences)} than ${b}.`,
    claimsTime && warmth,
    disputed && `The tasks disagree on ${disputed}.`,
  )
  const aside = sentences(
    scripted && 'No model ran, so times leave it out.',
    topics('undecided') && `Undecided: ${topics('undecided')}.`,
    topics('withheld') && `No verdict on ${topics('withheld')}.`,
    !claimsTime && warmth,
    models && tokenizerCaveat(scripted),
  )
  return { kind: 'lead', text: claims || `This run cannot tell whether ${a} and ${b} differ.`, aside }
}

/** Success, money and time, which mean the same for every vendor. */
function describeOutcomes(comparisons: Comparison[], models: AcrossModels): string {
  const { a, b } = models
  const measured = (wanted: Comparison['metric']): Comparison | undefined =>
    comparisons.find(({ metric, tasks }) => metric === wanted && tasks > 0)
  const [success, time] = [measured('passRate'), measured('wallClockMs')]
  return sentences(
    success && `${a} passed ${sideOf(success, 'a')} trials, and ${b} ${sideOf(success, 'b')}.`,
    describeCostRatio(models),
    time && `A trial took ${sideOf(time, 'a')} on ${a} and ${sideOf(time, 'b')} on ${b}.`,
  )
}

/** A script's failures are no matter of chance, and every other figure must be read in their light. */
function scriptFailures(comparisons: Comparison[]): string {
  const success = comparisons.find(({ metric }) => metric === 'passRate')
  if (!success || success.means.a === success.means.b) return ''
  const { a, b, means } = success
  return `The script passed ${formatPercent(means.a)} of its trials on ${a} and ${formatPercent(means.b)} on ${b}, so they did not do the same work.`
}

function describeRun(summary: Summary): string {
  const { arms, scripted, exploratory, amendments, n, planned, tasks } = summary
  const models = listSome([...new Set(arms.flatMap((arm) => arm.models))])
  const agents = listSome([...new Set(arms.flatMap((arm) => arm.agents))])
  const mishaps = arms.filter(mishapsOf).map((arm) => `${mishapsOf(arm)} on ${arm.name}`)
  return sentences(
    scripted ? 'Scripted run: the real agent called the servers, and a script played the model.' : 'Live run.',
    agents && `Agent: ${agents}.`,
    !scripted && models && `Model: ${models}.`,
    exploratory &&
      `Exploratory: ${amendments.length > 0 ? 'its terms were changed after it began' : 'trials were added after a report had been written'}, so confirm it in a fresh run.`,
    ...amendments.map(describeAmendment),
    describeJudging(summary),
    `${formatCount(n)} of ${plural(planned, 'trial')} completed, over ${plural(tasks.length, 'task')}${mishaps.length > 0 ? ` (${mishaps.join('; ')})` : ''}.`,
    'Ranges in brackets are 95% intervals.',
  )
}

function limitsOf({ scripted, recordFormat }: Summary): string[] {
  if (scripted) {
    return ['what a model would do, spend or obey', 'that its results hold for other tasks, machines or networks']
  }
  return [
    'that its results hold for other tasks or models',
    'whether the arms sent the model the same input, which a scripted run checks',
    ...(recordFormat === 0 ? ['whether the agent saw an attack before it acted, which format 0 does not record'] : []),
  ]
}
