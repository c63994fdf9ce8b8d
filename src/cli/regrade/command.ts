import { describeChange } from '../../grading/change.ts'
import { REPORT_FILE } from '../../store/layout.ts'
import { openRun } from '../../store/open.ts'
import type { Store } from '../../store/store.ts'
import { formatCount, plural } from '../../system/text/format.ts'
import { shortPath } from '../../system/text/short-path.ts'
import { indent, type Printout } from '../printout.ts'
import { regradeRun } from './regrade.ts'

export async function run(dir: string, options: { experiment?: string; judge?: boolean }): Promise<Printout> {
  const folder = openRun(dir)
  const judging = options.judge ? await (await import('./judge.ts')).judgeRun(folder, options.experiment) : []
  const { isReportStale, ...result } = await regradeRun(folder, options.experiment)
  const { regraded, skipped, changed, failed } = result
  const holds = (!isReportStale && !options.judge) || (await renewReport(folder.store))
  const lines = changed.map(({ record, changes }) => {
    const telling = changes.filter(({ field }) => !['success.checks', 'success.notes'].includes(field))
    return `${record}: ${(telling.length > 0 ? telling : changes).map((change) => describeChange(change, '→')).join(', ')}`
  })
  return {
    text: [
      ...judging,
      `Graded ${plural(regraded, 'trial')} again; ${formatCount(changed.length)} changed.`,
      ...indent(lines),
      ...(skipped > 0 ? [`${plural(skipped, 'error record')} had no evidence to grade.`] : []),
      ...(failed.length > 0
        ? [
            'These could not be graded, and keep their verdict:',
            ...indent(failed.map(({ record, reason }) => `${record}: ${reason}`)),
          ]
        : []),
      ...(isReportStale ? [`Report: ${shortPath(folder.store.dir, REPORT_FILE)}`] : []),
      ...(holds ? [] : ['An expectation does not hold now: see the report.']),
    ].join('\n'),
    json: result,
    ok: failed.length === 0 && holds,
  }
}

/** Returns whether the expectations hold. The report's code is loaded only when a grade has changed. */
async function renewReport(store: Store): Promise<boolean> {
  const { expectationsHold, writeReport } = await import('../../report/write.ts')
  return expectationsHold(await writeReport(store))
}
