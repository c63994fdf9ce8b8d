import type { Store } from '../store/store.ts'
import { readRun } from './read/run.ts'
import { type Summary, summarise } from './summary/summary.ts'
import { renderTerminal } from './terminal.ts'

export { expectationsHold } from './summary/expectations.ts'
export type { Summary }

export async function writeReport(store: Store): Promise<Summary> {
  const summary = store.redactor.json(summarise(readRun(store)))
  store.writeJson('summary.json', summary)
  store.write('report.md', `\`\`\`\n${renderTerminal(summary)}\n\`\`\`\n`)
  return summary
}
