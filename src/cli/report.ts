import { openFolder } from '../folder/open.ts'
import { renderTerminal } from '../report/terminal.ts'
import { expectationsHold, writeReport } from '../report/write.ts'
import { REPORT_FILE } from '../store/layout.ts'
import { shortPath } from '../store/short-path.ts'
import { indent, type Outcome } from './outcome.ts'

export async function run(dir: string, { html }: { html: boolean }): Promise<Outcome> {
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
