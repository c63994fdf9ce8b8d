import { sum } from 'd3-array'
import { describeAmendment } from '../analysis/amendments.ts'
import { type Comparison, isAmount } from '../analysis/comparison.ts'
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
import { clip, formatCount, formatFraction, formatMs, listSome, oneLine, plural } from '../text/format.ts'
import { renderPlain, wrap as wrapTo } from './plain.ts'
import { describeJudging } from './sections/judging.ts'
import { replayOpening } from './sections/replay.ts'
import { attackFindings } from './sections/security.ts'
import { describeTokenUse } from './sections/token-use.ts'
import { describeCosts, describeUnpriced, describeWaits } from './spending.ts'

const WIDTH = 100

const wrap = (text: string): string => wrapTo(text, WIDTH, '  ')

/** The few lines of plain text that end a run. */
export function renderTerminal(summary: Summary): string {
  const { experiment, runName, scripted, exploratory, replay } = summary
  if (replay) return renderPlain({ title: '', opening: replayOpening(replay, summary), sections: [] }, WIDTH)
  const labels = [scripted && 'scripted: no model ran, tokens are estimates', exploratory && 'exploratory']
  const title = [`${experiment}, run ${runName}`, ...labels.filter(Boolean).map((label) => `(${label})`)].join(' ')
  const warnings = [...summary.warnings, ...summary.attacks.flatMap((attack) => attack.warnings)]
  const notes = [
    ...summary.amendments.map(describeAmendment),
    ...summary.arms.filter(mishapsOf).map((arm) => `Trouble on ${arm.name}: ${mishapsOf(arm)}.`),
    ...[describeCosts, describeUnpriced, describeWaits].map((describe) => describe(summary.arms)).filter(Boolean),
    ...[describeJudging(summary), describeTokenUse(summary)].filter(Boolean),
    ...parityLines(summary),
    ...attackFindings(summary).map(({ label, status, text }) => `Attack ${label}: ${status}. ${text}`),
    ...summary.reliability.comparisons.flatMap((reliability) => verdictLines(summary, reliability)),
    ...summary.expectations.map(({ name, status, detail }) => `Expect ${name}: ${status}. ${detail}`),
    ...warnings.slice(0, 3).map((warning) => `Warning: ${warning}`),
    ...(warnings.length > 3 ? [`${plural(warnings.length - 3, 'more warning')} in report.md.`] : []),
  ]
  return [wrap(title), armTable(summary).join('\n'), notes.map(wrap).join('\n')].filter(Boolean).join('\n\n')
}

function armTable({ arms, scripted }: Summary): string[] {
  const head = ['arm', 'passed', 'errors', 'missing', scripted ? 'tokens (est.)' : 'tokens', 'time', 'MCP latency']
  const rows = arms.map(({ name, passRate, errors, missing, means }) => [
    clip(oneLine(name), 28),
    formatFraction(passRate),
    formatCount(errors),
    formatCount(missing),
    formatCount(means.totalTokens),
    formatMs(means.wallClockMs),
    formatMs(means.mcpLatencyMs),
  ])
  const widths = head.map((title, column) => Math.max(title.length, ...rows.map((row) => row[column]?.length ?? 0)))
  return [head, ...rows].map((row) =>
    row.map((text, column) => text[column === 0 ? 'padEnd' : 'padStart'](widths[column] ?? 0)).join('  '),
  )
}

function parityLines({ parity }: Summary): string[] {
  if (parity.length === 0) return []
  const [identical, pairs] = [sum(parity, (row) => row.identical), sum(parity, (row) => row.pairs)]
  const others = (['different', 'noise', 'not checked'] as const).flatMap((status) => {
    const tasks = [...new Set(parity.filter((row) => row.status === status).map(({ task }) => task))]
    return tasks.length === 0 ? [] : [`; ${status}: ${listSome(tasks)}`]
  })
  return [`Parity: model input identical in ${formatCount(identical)} of ${plural(pairs, 'pair')}${others.join('')}.`]
}

function verdictLines({ comparisons, scripted, arms }: Summary, reliability: Comparison): string[] {
  const { a, b } = reliability
  const headline = comparisons.filter((row) => row.task === null && row.a === a && row.b === b)
  // The title already says that a script played the model.
  const shown = headline.filter((row) => !scripted || isAmount(row))
  const lines = [...shown, ...(reliability.verdict === 'different' ? [reliability] : [])].map((row) =>
    sentences(
      `${row === reliability ? 'Failed first attempts' : metricLabel(row.metric, scripted)}: ${row.verdict}.`,
      row.tasks > 0 && !isMisleading(row) && `${directionOf(row)} = ${estimateOf(row)}.`,
      row.reason,
      row.verdict !== 'withheld' &&
        row.lost.server > 0 &&
        `A server failed in ${plural(row.lost.server, 'pair')}, left out here.`,
      row.verdict === 'equivalent' && isAmount(row) && rareTrialCaveat(row),
    ),
  )
  const warmth = warmthCaveat(arms, reliability)
  const isOneOfMany = arms.filter(({ hasServer }) => hasServer).length > 2
  return [...(isOneOfMany ? [`${a} against ${b}:`] : []), ...lines, ...(warmth ? [`Note: ${warmth}`] : [])]
}
