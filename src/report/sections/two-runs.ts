import { groups } from 'd3-array'
import type { RunComparison, RunSide } from '../../analysis/two-runs.ts'
import { labelled, metricLabel, mishapsOf, sentences } from '../../analysis/wording.ts'
import { formatCount, listSome, plural, UNKNOWN } from '../../system/text/format.ts'
import { heading, note, type Part, paragraph, type Section, table, words } from '../document.ts'
import { renderMarkdown } from '../markdown.ts'
import { comparisonTable, HOLM_NOTE } from './comparisons.ts'
import { findingOf } from './findings.ts'

const UNPAIRED =
  'The runs have different seeds, so their trials met different data, which may explain a difference. Give both the same TRIALS_SEED.'

/** The result of `compareRuns`, as Markdown. */
export function renderComparison(result: RunComparison): string {
  const { before, after, scripted, regressions, changes, unmatched } = result
  const exploratory = before.exploratory || after.exploratory
  const lead =
    regressions.length > 0
      ? `${plural(regressions.length, 'regression')}.`
      : 'No regression is shown. That alone does not show the runs to be equal: see each verdict.'
  const opening: Part[] = [
    { kind: 'lead', text: lead },
    {
      kind: 'list',
      items: regressions.map(
        ({ arm, task, metric, detail }) =>
          `${metricLabel(metric, scripted)} on ${arm}, ${task ?? 'all tasks'}: ${detail}`,
      ),
    },
    paragraph(sentences(describe('Before', before), describe('After', after), 'Ranges in brackets are 95% intervals.')),
    {
      kind: 'warnings',
      items: [
        ...unreadable('before', before),
        ...unreadable('after', after),
        ...result.arms.flatMap(uncomparedTokens),
        ...(result.arms.some(({ comparisons }) => comparisons.some(({ paired }) => !paired)) ? [UNPAIRED] : []),
        ...groups(unmatched, ({ onlyIn }) => onlyIn).map(
          ([side, cells]) =>
            `Not compared, as only the run ${side} has them: ${listSome(cells.map(({ arm, task }) => `${task} on ${arm}`))}.`,
        ),
      ],
    },
    ...table(changes, [
      words('What changed', ({ name }) => name),
      words('Before', (change) => change.before ?? UNKNOWN),
      words('After', (change) => change.after ?? UNKNOWN),
    ]),
  ]
  const title = labelled(`${after.experiment}: ${after.runName} against ${before.runName}`, { scripted, exploratory })
  return renderMarkdown({ title, opening, sections: result.arms.map((arm) => armSection(arm, result)) })
}

function describe(label: string, side: RunSide): string {
  const mishaps = mishapsOf(side)
  return `${label}: ${side.runName}, ${formatCount(side.n)} of ${plural(side.planned, 'trial')} completed${mishaps && ` (${mishaps})`}.`
}

function unreadable(label: string, side: RunSide): string[] {
  return side.unreadable.map(({ path, reason }) => `${path} of the run ${label} could not be used. ${reason}`)
}

/** Tokens are what this check is most often trusted with, so their silence must not pass for a clean result. */
function uncomparedTokens({ arm, comparisons }: RunComparison['arms'][number]): string[] {
  return comparisons
    .filter(({ task, metric, verdict }) => task === null && metric === 'totalTokens' && verdict === 'withheld')
    .map(({ reason }) => sentences(`No verdict on tokens for ${arm}.`, reason))
}

function armSection({ arm, comparisons }: RunComparison['arms'][number], result: RunComparison): Section {
  const findings = comparisons.filter(({ task }) => task === null).map((row) => findingOf(row, result))
  const byTask = comparisons.filter(({ task }) => task !== null)
  const tables = groups(byTask, ({ metric }) => metric).flatMap(([metric, rows]) => [
    heading(metricLabel(metric, result.scripted)),
    ...comparisonTable(rows),
  ])
  return { title: arm, parts: [{ kind: 'findings', findings }, note(HOLM_NOTE), ...tables] }
}
