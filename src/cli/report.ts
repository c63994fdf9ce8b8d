import { renderTerminal } from '../report/terminal.ts'
import { expectationsHold, writeReport } from '../report/write.ts'
import { REPORT_FILE } from '../store/layout.ts'
import { openFolder } from '../store/open.ts'
import { shortPath } from '../system/text/short-path.ts'
import { indent, type Printout } from './printout.ts'

export async function run(dir: string, { html }: { html: boolean }): Promise<Printout> {
  const store = openFolder(dir)
  const summary = await writeReport(store, { html })
  const unreadable = summary.unreadable.map(({ path, reason }) => `${path}: ${reason}`)
  return {
    text: [
      renderTerminal(summary),
      ...(unreadable.length > 0 ? ['', 'Left out:', ...indent(unreadable)] : []),
      '',
      `Report: ${shortPath(store.dir, REPORT_FILE)}`,
    ].join('\n'),
    json: summary,
    ok: expectationsHold(summary),
  }
}
