import { groups, sum } from 'd3-array'
import { type Comparison, isAmount } from '../../analysis/comparison.ts'
import { ALPHA } from '../../analysis/stats/distributions.ts'
import type { Summary } from '../../analysis/summary.ts'
import { basisOf, directionOf, estimateOf, metricLabel, sideOf } from '../../analysis/wording.ts'
import { formatP, formatPercent, formatRatio, listSome, plural } from '../../system/text/format.ts'
import { ratioChart } from '../charts/ratios.ts'
import { chartPart, figures, fold, heading, note, type Part, type Section, table, words } from '../document.ts'
import { trialsBehind } from './findings.ts'

export const HOLM_NOTE =
  'A pair is two trials with the same seed, and a ratio is the geometric mean over the pairs. Each task has its own test. Among many tasks, some will differ by chance, so trust the Holm-adjusted p.'

/** More rows than this make a chart that nobody reads. */
const MOST_CHARTED = 120
const MOST_CHARTED_UNFOLDED = 24
const MOST_TABLES_UNFOLDED = 5
const MOST_NAMED = 20

/** A script's success is in the table of cells, and its withheld verdicts say no more than the opening does. */
function saysSomething(row: Comparison, scripted: boolean): boolean {
  return row.tasks > 0 && !(scripted && row.verdict === 'withheld')
}

export function comparisonSection(summary: Summary): Section[] {
  const sets = groups(summary.comparisons, ({ a, b, metric }) => `${a}/${b}/${metric}`)
    .map(([, rows]) => rows)
    .filter((rows) => rows.some((row) => saysSomething(row, summary.scripted)))
  if (sets.length === 0) return []
  const title = (row: Comparison): string => `${metricLabel(row.metric, summary.scripted)}: ${directionOf(row)}`
  const ratioGroups = sets.map((rows) => ({
    heading: rows[0] ? title(rows[0]) : '',
    rows: rows
      .filter(isAmount)
      .flatMap((comparison) => (comparison.task ? { label: comparison.task, comparison } : [])),
  }))
  const marks = sum(ratioGroups, ({ rows }) => rows.length)
  const chartTitle = 'Ratios by task, before Holm’s adjustment'
  const chart = marks > MOST_CHARTED ? [] : chartPart(ratioChart(summary, 'ratios-by-task', chartTitle, ratioGroups))
  const parts = [
    note(HOLM_NOTE),
    ...(marks > MOST_CHARTED_UNFOLDED ? fold(`A chart of ${plural(marks, 'ratio')}`, chart) : chart),
    ...sets.flatMap((rows) => {
      const [name, body] = [rows[0] ? title(rows[0]) : '', comparisonTable(rows)]
      return sets.length > MOST_TABLES_UNFOLDED ? fold(name, body) : [heading(name), ...body]
    }),
  ]
  return [{ title: summary.scripted ? 'By task (scripted)' : 'By task', parts }]
}

/** One metric on two sides: a row a task, then the reasons that its verdicts carry. */
export function comparisonTable(rows: Comparison[]): Part[] {
  const [first] = rows
  if (!first) return []
  const name = ({ task }: Comparison): string => task ?? 'All tasks'
  const reasons = groups(rows, ({ reason }) => reason).flatMap(([reason, same]) =>
    reason === null ? [] : note(same.length === rows.length ? reason : `${sameFor(same.map(name), rows)}: ${reason}`),
  )
  const side = (which: 'a' | 'b') =>
    figures<Comparison>(
      first[which],
      (row) => sideOf(row, which),
      (row) => ({ ...trialsBehind(row), arm: row[which] }),
    )
  return [
    ...table(
      rows,
      [
        words('Task', name),
        side('a'),
        side('b'),
        figures(isAmount(first) ? 'Ratio' : 'Difference', estimateOf, trialsBehind),
        figures('Ratio of means', (row) => (isAmount(row) ? formatRatio(row.ratioOfMeans) : '')),
        figures('p', ({ p }) => formatP(p)),
        figures('Holm p', ({ task, pHolm }) => (task === null ? '' : formatP(pHolm))),
        words('Verdict', verdictOf),
        words('From', basisOf),
      ],
      ({ task, verdict }) => task === null || verdict === 'different',
    ),
    ...reasons,
  ]
}

function sameFor(names: string[], rows: Comparison[]): string {
  const tasks = rows.flatMap(({ task }) => task ?? [])
  return tasks.length > 1 && tasks.join() === names.join() ? 'Each task' : listSome(names, MOST_NAMED)
}

function verdictOf({ verdict, pHolm, tasks }: Comparison): string {
  if (tasks === 0 && verdict === 'undecided') return 'no data'
  return verdict === 'different' && pHolm !== null && pHolm >= ALPHA ? 'different (not after Holm)' : verdict
}

export function tierSection({ tiers, scripted }: Summary): Section[] {
  // A single tier would repeat the opening.
  if (new Set(tiers.map(({ tier }) => tier)).size < 2) return []
  const parts = groups(tiers, ({ a, b }) => `${a} against ${b}`).flatMap(([title, ofArmPair]) => {
    const rows = ofArmPair
      .flatMap(({ tier, comparisons }) => comparisons.map((row) => ({ ...row, tier })))
      .filter((row) => saysSomething(row, scripted))
    if (rows.length === 0) return []
    const side = (which: 'a' | 'b') =>
      figures<(typeof rows)[number]>(
        rows[0]?.[which] ?? '',
        (row) => (isAmount(row) ? sideOf(row, which) : formatPercent(row.means[which])),
        (row) => ({ ...trialsBehind(row), tier: String(row.tier), arm: row[which] }),
      )
    return [
      heading(title),
      ...table(rows, [
        words('Tier', ({ tier }) => String(tier)),
        words('Metric', ({ metric }) => metricLabel(metric, scripted)),
        figures('Tasks', ({ tasks }) => String(tasks)),
        side('a'),
        side('b'),
        // A difference of rates pools the pairs, so it would not match the equal-weight rates beside it.
        figures(`${rows[0]?.a} ÷ ${rows[0]?.b}`, (row) => (isAmount(row) ? estimateOf(row) : '')),
        words('Verdict', verdictOf),
        words('From', basisOf),
      ]),
    ]
  })
  const rule = note(
    'These tables cover the tasks that both arms ran, and each task weighs the same. The verdicts are not adjusted for the number of tests.',
  )
  return parts.length === 0 ? [] : [{ title: scripted ? 'By tier (scripted)' : 'By tier', parts: [rule, ...parts] }]
}
