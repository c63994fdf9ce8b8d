import { openRun } from '../folder/open.ts'
import { regradeRun } from '../folder/regrade.ts'
import { describeChange } from '../folder/stored-trial.ts'
import { plural } from '../report/format.ts'
import { expectationsHold, writeReport } from '../report/write.ts'
import { shortPath } from '../store/layout.ts'
import { definitionOf } from './experiments.ts'
import { indent, type Outcome } from './outcome.ts'

export async function run(dir: string, options: { experiment?: string }): Promise<Outcome> {
  const folder = openRun(dir)
  const result = regradeRun(folder, await definitionOf(folder, options.experiment))
  const { regraded, skipped, changed, failed } = result
  const summary = changed.length > 0 ? await writeReport(folder.store) : null
  const lines = changed.map(({ record, changes }) => {
    const telling = changes.filter(({ field }) => !['success.checks', 'success.notes'].includes(field))
    return `${record}: ${(telling.length > 0 ? telling : changes).map((change) => describeChange(change, '→')).join(', ')}`
  })
  return {
    text: [
      `Graded ${plural(regraded, 'trial')} again; ${changed.length} changed.`,
      ...indent(lines),
      ...(skipped > 0 ? [`${plural(skipped, 'error record')} had no evidence to grade.`] : []),
      ...(failed.length > 0
        ? [
            'These could not be graded, and keep their verdict:',
            ...indent(failed.map(({ record, reason }) => `${record}: ${reason}`)),
          ]
        : []),
      ...(summary ? [`Report: ${shortPath(folder.store.dir, 'report.md')}`] : []),
      ...(summary && !expectationsHold(summary) ? ['An expectation does not hold now: see the report.'] : []),
    ].join('\n'),
    json: result,
    ok: failed.length === 0 && (summary === null || expectationsHold(summary)),
  }
}
