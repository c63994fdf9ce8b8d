import { sum } from 'd3-array'
import { describeAmendment } from '../analysis/amendments.ts'
import { isAmount } from '../analysis/comparison.ts'
import { tasksWith } from '../analysis/parity.ts'
import { fromReference } from '../analysis/reference.ts'
import type { Summary } from '../analysis/summary.ts'
import { warmthCaveat } from '../analysis/warmth.ts'
import {
  directionOf,
  estimateOf,
  isMisleading,
  metricLabel,
  mishapsOf,
  rareTrialCaveat,
  sentences,
} from '../analysis/wording.ts'
import { formatCount, formatFraction, formatMs, formatUsd, plural } from '../system/text/format.ts'
import { describeCoverage } from './coverage.ts'
import { figures, table, words } from './document.ts'
import { findingLine, renderPlain, wrap as wrapTo } from './plain.ts'
import { formatTurns } from './sections/arms.ts'
import { expectationFindings, explainFailedExpectation } from './sections/expectations.ts'
import { differenceOf } from './sections/findings.ts'
import { harmsOf, isAlarm, sharedStateOf } from './sections/harm.ts'
import { describeCeiling, type Headline, headlinesOf } from './sections/headline.ts'
import { describeJudging } from './sections/judging.ts'
import { replayOpening } from './sections/replay.ts'
import { attackFindings } from './sections/security.ts'
import { describeTokenUse } from './sections/token-use.ts'
import { describeCosts, describeSpent, describeUnpriced, describeWaits, whyCheaper } from './spending.ts'
import { tidy } from './tidy.ts'

const WIDTH = 100

const wrap = (text: string): string => wrapTo(text, WIDTH, '  ')

/** The few lines of plain text that end a run. */
export function renderTerminal(stored: Summary): string {
  const summary = fromReference(stored)
  const { experiment, runName, scripted, exploratory, replay, arms } = summary
  if (replay) return renderPlain({ title: '', opening: replayOpening(replay, summary), sections: [] }, WIDTH)
  const labels = [scripted && 'scripted: no model ran, tokens are estimates', exploratory && 'exploratory']
  const title = [`${experiment}, run ${runName}`, ...labels.filter(Boolean).map((label) => `(${label})`)].join(' ')
  const warnings = [...summary.warnings, ...summary.attacks.flatMap((attack) => attack.warnings)]
  const harms = harmsOf(summary).flatMap(({ findings }) => findings.map(findingLine))
  if (summary.sharedState.length > 0) harms.unshift(sharedStateOf(summary).claim)
  const headlines = headlinesOf(summary)
  const notes = [
    describeCoverage(summary),
    ...summary.amendments.map(describeAmendment),
    ...arms.filter(mishapsOf).map((arm) => `Trouble on ${arm.name}: ${mishapsOf(arm)}.`),
    describeCeiling(summary),
    describeSpent(summary),
    ...[describeCosts, describeUnpriced, describeWaits].map((describe) => describe(arms)),
    describeJudging(summary),
    describeTokenUse(summary),
    ...parityLines(summary),
    ...headlines.flatMap((headline) => [
      ...(headlines.length > 1 ? [`${headline.a} against ${headline.b}:`] : []),
      ...verdictLines(headline, summary),
    ]),
    ...attackFindings(summary).flatMap((finding) => (isAlarm(finding) ? [] : `Attack ${findingLine(finding)}`)),
    ...expectationFindings(summary, ['met', 'not checked']).map(findingLine),
    ...warnings.slice(0, 3).map((warning) => `Warning: ${warning}`),
    ...(warnings.length > 3 ? [`${plural(warnings.length - 3, 'more warning')} in report.md.`] : []),
  ]
  const lines = (texts: string[]): string => texts.filter(Boolean).map(wrap).join('\n')
  return [wrap(title), lines(harms), armTable(summary), lines(notes)].filter(Boolean).join('\n\n')
}

function armTable({ arms, scripted }: Summary): string {
  const parts = table(arms, [
    words('arm', ({ name }) => name),
    figures('passed', ({ passRate }) => formatFraction(passRate)),
    figures('billed', ({ means }) => formatUsd(means.costUsd)),
    figures(scripted ? 'tokens (est.)' : 'tokens', ({ means }) => formatCount(means.totalTokens)),
    figures('turns', ({ means }) => formatTurns(means.turns)),
    figures('peak context', ({ means }) => formatCount(means.contextPeak)),
    figures('time', ({ means }) => formatMs(means.wallClockMs)),
    figures('MCP latency', ({ means }) => formatMs(means.mcpLatencyMs)),
  ])
  return renderPlain({ title: '', opening: tidy(parts), sections: [] }, WIDTH)
}

function parityLines({ parity }: Summary): string[] {
  if (parity.length === 0) return []
  const [identical, pairs] = [sum(parity, (row) => row.identical), sum(parity, (row) => row.pairs)]
  const others = (['different', 'noise', 'not checked'] as const).map(
    (status) => tasksWith(status, parity) && `; ${status}: ${tasksWith(status, parity)}`,
  )
  return [`Parity: model input identical in ${formatCount(identical)} of ${plural(pairs, 'pair')}${others.join('')}.`]
}

function verdictLines({ a, b, comparisons, unmeasured }: Headline, summary: Summary): string[] {
  const { scripted, arms } = summary
  // The title already says that a script played the model.
  const shown = comparisons.filter((row) =>
    row.metric === 'firstAttemptFailure' ? row.verdict === 'different' : !scripted || isAmount(row),
  )
  const lines = shown.map((row) =>
    sentences(
      `${row.metric === 'firstAttemptFailure' ? 'Failed first attempts' : metricLabel(row.metric, scripted)}: ${row.verdict}.`,
      row.verdict === 'different' && `${a} ${differenceOf(row)} than ${b}.`,
      row.tasks > 0 && !isMisleading(row) && `${directionOf(row)} = ${estimateOf(row)}.`,
      row.reason,
      explainFailedExpectation(row, summary),
      row.verdict !== 'withheld' &&
        row.lost.server > 0 &&
        `A server failed in ${plural(row.lost.server, 'pair')}, left out here.`,
      row.verdict === 'equivalent' && isAmount(row) && rareTrialCaveat(row),
    ),
  )
  const caveats = [whyCheaper(summary, { a, b }), warmthCaveat(arms, { a: b, b: a })]
  return [...lines, unmeasured, ...caveats.flatMap((caveat) => (caveat ? `Note: ${caveat}` : []))]
}
