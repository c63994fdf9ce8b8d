import { resolve } from 'node:path'
import { mergeRuns } from '../../engine/merge.ts'
import { describeAmendment } from '../../engine/run/amendments.ts'
import { renderTerminal } from '../../report/terminal.ts'
import { expectationsHold, writeReport } from '../../report/write.ts'
import { REPORT_FILE } from '../../store/layout.ts'
import { openRun } from '../../store/open.ts'
import { Store } from '../../store/store.ts'
import { plural } from '../../system/text/format.ts'
import { shortPath } from '../../system/text/short-path.ts'
import { indent, type Printout } from '../printout.ts'

export async function run(out: string, dirs: string[]): Promise<Printout> {
  const store = new Store(resolve(out))
  const result = mergeRuns(store, dirs.map(openRun))
  const { records, gaps, absentArms, amendments } = result
  const summary = await writeReport(store)
  return {
    text: [
      `Merged ${plural(records, 'record')} from ${plural(dirs.length, 'folder')}.`,
      ...amendments.map(describeAmendment),
      ...absentArms.map((arm) => `No folder has arm "${arm}", so the run is without it.`),
      ...(gaps.length > 0 ? [`Missing, or in error: ${plural(gaps.length, 'trial')}`] : []),
      ...indent(gaps.map(({ arm, taskId, trialN }) => `${arm}/${taskId}/${trialN}`)),
      '',
      renderTerminal(summary),
      '',
      `Report: ${shortPath(store.dir, REPORT_FILE)}`,
    ].join('\n'),
    json: result,
    ok: gaps.length === 0 && expectationsHold(summary),
  }
}
