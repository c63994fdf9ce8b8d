import { existsSync, realpathSync } from 'node:fs'
import { basename, dirname, join, resolve } from 'node:path'
import { mergeRuns } from '../../engine/merge.ts'
import { describeAmendment } from '../../engine/run/amendments.ts'
import { renderTerminal } from '../../report/terminal.ts'
import { expectationsHold, writeReport } from '../../report/write.ts'
import { REPORT_FILE } from '../../store/layout.ts'
import { openRun } from '../../store/open.ts'
import { Store } from '../../store/store.ts'
import { UsageError } from '../../system/errors.ts'
import { plural } from '../../system/text/format.ts'
import { shortPath } from '../../system/text/short-path.ts'
import { indent, type Printout } from '../printout.ts'

export async function run(out: string, dirs: string[]): Promise<Printout> {
  const store = new Store(resolve(out))
  const runs = dirs.map(openRun)
  const around = dirs.find((dir) => `${throughLinks(store.dir)}/`.startsWith(`${realpathSync(dir)}/`))
  if (around !== undefined)
    throw new UsageError(`${out} is in ${around}, which is being merged. Name a new folder outside it.`)
  const result = mergeRuns(store, runs)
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

/** For a path that need not be there yet. */
function throughLinks(path: string): string {
  return existsSync(path) ? realpathSync(path) : join(throughLinks(dirname(path)), basename(path))
}
