import { groups, sum } from 'd3-array'
import { describeAmendment } from '../analysis/amendments.ts'
import { ESTIMATES } from '../analysis/amounts.ts'
import { isKnown } from '../analysis/claims.ts'
import type { Comparison } from '../analysis/comparison.ts'
import { isAmount } from '../analysis/comparison.ts'
import { tasksWith } from '../analysis/parity.ts'
import { fromReference } from '../analysis/reference.ts'
import { describeShells } from '../analysis/shells.ts'
import type { Summary } from '../analysis/summary.ts'
import { warmthCaveat } from '../analysis/warmth.ts'
import {
  isMisleading,
  joinWithAnd,
  metricLabel,
  mishapsOf,
  rareTrialCaveat,
  sentences,
  sideOf,
} from '../analysis/wording.ts'
import { formatCount, formatFraction, formatMs, formatRatio, formatUsd, plural } from '../system/text/format.ts'
import { describeCopies, describeCoverage } from './coverage.ts'
import type { Finding, Part } from './document.ts'
import { figures, table, words } from './document.ts'
import { findingLine, renderPlain, wrap as wrapTo } from './plain.ts'
import { formatTurns, timeColumns } from './sections/arms.ts'
import { adviceOf, confusionTable } from './sections/diagnosis.ts'
import { expectationFindings, explainFailedExpectation } from './sections/expectations.ts'
import { differenceOf } from './sections/findings.ts'
import { harmsOf, isAlarm, sharedStateOf, splitFindings } from './sections/harm.ts'
import {
  describeCeiling,
  describeSuccess,
  describeUnsureFalls,
  type Headline,
  headlinesOf,
  reachOf,
  splitCommon,
} from './sections/headline.ts'
import { describeJudging } from './sections/judging.ts'
import { describeLimits } from './sections/opening.ts'
import { replayOpening } from './sections/replay.ts'
import { attackFindings } from './sections/security.ts'
import { describeTokenUse } from './sections/token-use.ts'
import { describeCosts, describeSpent, describeUnpriced, describeWaits, whyCheaper } from './spending.ts'
import { tidy } from './tidy.ts'

const WIDTH = 100

const wrap = (text: string): string => wrapTo(text, WIDTH, '  ')
const plain = (opening: Part[]): string => renderPlain({ title: '', opening, sections: [] }, WIDTH)

/** The few lines of plain text that end a run. */
export function renderTerminal(stored: Summary): string {
  const summary = fromReference(stored)
  const { experiment, runName, scripted, exploratory, replay, arms } = summary
  if (replay) return plain(replayOpening(replay, summary))
  const labels = [scripted && 'scripted: no model ran, tokens are estimates', exploratory && 'exploratory']
  const title = [`${experiment}, run ${runName}`, ...labels.filter(Boolean).map((label) => `(${label})`)].join(' ')
  const warnings = [...summary.warnings, ...summary.attacks.flatMap((attack) => attack.warnings)]
  const [grave, lesser] = splitFindings(harmsOf(summary), summary)
  const headlines = headlinesOf(summary)
  const first = [
    summary.sharedState.length > 0 ? sharedStateOf(summary).claim : '',
    ...grave.map(findingLine),
    ...headlines.map(describeSuccess),
    ...lesser.map(findingLine),
  ]
  const notes = [
    describeCoverage(summary),
    describeCopies(summary),
    ...summary.amendments.map(describeAmendment),
    ...arms.filter(mishapsOf).map((arm) => `Trouble on ${arm.name}: ${mishapsOf(arm)}.`),
    // The table shows that a script passed, and nobody takes that for a finding.
    scripted ? '' : describeCeiling(summary),
    describeSpent(summary),
    ...[describeCosts, describeUnpriced, describeWaits].map((describe) => describe(arms)),
    describeJudging(summary),
    describeTokenUse(summary),
    ...parityLines(summary),
    ...allVerdictLines(headlines, summary),
    ...describeShells(arms),
    ...attackLines(summary),
    ...expectationFindings(summary, ['met', 'not checked']).map(findingLine),
    scripted ? '' : describeLimits(summary),
    ...warnings.slice(0, 3).map((warning) => `Warning: ${warning}`),
    ...(warnings.length > 3 ? [`${plural(warnings.length - 3, 'more warning')} in report.md.`] : []),
  ]
  const items = adviceOf(summary).map(({ text, example }) => `${text} See ${example}.`)
  const advice = items.length > 0 && `What to change:\n${plain([{ kind: 'list', items }])}`
  const lines = (texts: string[]): string => texts.filter(Boolean).map(wrap).join('\n')
  return [wrap(title), lines(first), armTable(summary), plain(confusionTable(summary)), advice, lines(notes)]
    .filter(Boolean)
    .join('\n\n')
}

function armTable({ arms, scripted }: Summary): string {
  const parts = table(arms, [
    words('arm', ({ name }) => name),
    figures('passed', ({ passRate }) => formatFraction(passRate)),
    figures('billed', ({ means }) => formatUsd(means.costUsd)),
    figures(scripted ? 'tokens (est.)' : 'tokens', ({ means }) => formatCount(means.totalTokens)),
    figures('turns', ({ means }) => formatTurns(means.turns)),
    figures('peak context', ({ means }) => formatCount(means.contextPeak)),
    ...timeColumns(arms, { work: 'time', startup: 'start-up', whole: 'time with start-up' }),
    figures('MCP latency', ({ means }) => formatMs(means.mcpLatencyMs)),
  ])
  return plain(tidy(parts))
}

function parityLines({ parity }: Summary): string[] {
  if (parity.length === 0) return []
  const [identical, pairs] = [sum(parity, (row) => row.identical), sum(parity, (row) => row.pairs)]
  const others = (['different', 'noise', 'not checked'] as const).map(
    (status) => tasksWith(status, parity) && `; ${status}: ${tasksWith(status, parity)}`,
  )
  return [`Parity: model input identical in ${formatCount(identical)} of ${plural(pairs, 'pair')}${others.join('')}.`]
}

/** The detectors that a script has shown to work share a line. */
function attackLines(summary: Summary): string[] {
  const quiet = attackFindings(summary).filter((finding) => !isAlarm(finding))
  const sound = quiet.filter(({ status }) => status === 'as scripted')
  const line = (finding: Finding): string => {
    const { reason } = summary.attacks.find(({ task }) => task === finding.label) ?? {}
    return `Attack ${findingLine(summary.scripted && reason ? { ...finding, text: reason } : finding)}`
  }
  if (sound.length < 2) return quiet.map(line)
  return [
    `Detectors: as scripted. In ${plural(sound.length, 'attack')} they tripped for a script that obeys, and for no other.`,
    ...quiet.filter((finding) => !sound.includes(finding)).map(line),
  ]
}

/** The means, which are the table's, and what may be made of them. */
function describeFigures(row: Comparison): string {
  const { a, b, verdict } = row
  if (row.tasks === 0 || isMisleading(row)) return ''
  const [x, y] = [sideOf(row, 'a'), sideOf(row, 'b')]
  if (verdict === 'different') return `${a} ${differenceOf(row)} than ${b}: ${x} against ${y}.`
  const range = verdict === 'undecided' && isAmount(row) && !row.known && !row.disagreement && row.low !== null
  return `${x} on ${a}, ${y} on ${b}${range ? ` (ratio ${formatRatio(row.low)} to ${formatRatio(row.high)})` : ''}.`
}

/** What holds for every pair of arms is said once. */
function allVerdictLines(headlines: Headline[], summary: Summary): string[] {
  const [common, own] = splitCommon(headlines.map((headline) => verdictLines(headline, summary).filter(Boolean)))
  const others = headlines.flatMap(({ a, b }, index) =>
    own[index]?.length ? [`${a} against ${b}:`, ...own[index]] : [],
  )
  return [...common, ...others]
}

function verdictLines(headline: Headline, summary: Summary): string[] {
  const { a, b, comparisons, unmeasured } = headline
  const { scripted, arms } = summary
  // The title already says that a script played the model.
  const shown = comparisons.filter((row) =>
    row.metric === 'firstAttemptFailure' ? row.verdict === 'different' : !scripted || isAmount(row),
  )
  // The table has their figures.
  const isOpen = (row: Comparison): boolean =>
    Boolean(row.reason) && ['undecided', 'withheld'].includes(row.verdict) && !explainFailedExpectation(row, summary)
  const alike = groups(shown.filter(isOpen), ({ verdict, reason }) => `${verdict}. ${reason}`).filter(
    ([, rows]) => rows.length > 1,
  )
  const together = alike.map(
    ([why, rows]) =>
      `${joinWithAnd(rows.map(({ metric }) => metricLabel(metric, scripted))).replace(/(?<=.)\b[A-Z](?=[a-z])/g, (letter) => letter.toLowerCase())}: ${why}`,
  )
  const isSaid = (row: Comparison): boolean =>
    alike.some(([, rows]) => rows.includes(row)) ||
    (row.metric === 'passRate' && row.verdict === 'different' && !row.reason)
  const lines = shown
    .filter((row) => !isSaid(row))
    .map((row) =>
      sentences(
        `${row.metric === 'firstAttemptFailure' ? 'Failed first attempts' : metricLabel(row.metric, scripted)}: ${row.verdict}.`,
        describeFigures(row),
        // The title says that a script's tokens are estimates.
        !(isKnown(row) && row.reason === ESTIMATES) && row.reason,
        explainFailedExpectation(row, summary),
        row.verdict !== 'withheld' &&
          row.lost.server > 0 &&
          `A server failed in ${plural(row.lost.server, 'pair')}, left out here.`,
        row.verdict === 'equivalent' && isAmount(row) && !scripted && rareTrialCaveat(row),
      ),
    )
  const caveats = [whyCheaper(summary, { a, b }), warmthCaveat(arms, { a: b, b: a })]
  return [
    ...lines,
    ...together,
    reachOf(shown),
    describeUnsureFalls(headline, summary),
    unmeasured,
    ...caveats.flatMap((caveat) => (caveat ? `Note: ${caveat}` : [])),
  ]
}
