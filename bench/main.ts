import { availableParallelism, cpus, loadavg } from 'node:os'
import { describeError } from '../src/system/errors.ts'
import type { Row } from './finding.ts'
import { Project } from './project.ts'
import { data } from './rows/data.ts'
import { github } from './rows/github.ts'
import { oneTrial, tenThousand, thousand } from './rows/instant.ts'
import { latency } from './rows/latency.ts'
import { profile } from './rows/profile.ts'
import { regrade } from './rows/regrade.ts'
import { report } from './rows/report.ts'
import { shell } from './rows/shell.ts'
import { slowModel } from './rows/slow-model.ts'
import { tap } from './rows/tap.ts'

const ROWS: Record<string, Row> = {
  'slow-model': slowModel,
  thousand,
  one: oneTrial,
  github,
  profile,
  'ten-thousand': tenThousand,
  latency,
  tap,
  data,
  shell,
  regrade,
  report,
}

async function printRows(wanted: string[]): Promise<void> {
  console.log(`Node ${process.versions.node}, ${availableParallelism()} cores of ${cpus()[0]?.model}`)
  console.log(`Load average at the start: ${loadavg()[0]?.toFixed(2)}\n`)
  console.log('| Row | Work | Ours | Against | Result | Target | Met |\n|---|---|---|---|---|---|---|')
  for (const [name, row] of Object.entries(ROWS)) {
    if (wanted.length > 0 && !wanted.includes(name)) continue
    const project = new Project()
    try {
      for (const { work, ours, against, result, target, met } of await row(project)) {
        const verdict = met === null ? '' : met ? 'yes' : 'no'
        console.log(`| ${[name, work, ours, against, result, target, verdict].join(' | ')} |`)
      }
    } catch (error) {
      console.error(`The row "${name}" has no figure. ${describeError(error)}`)
      process.exitCode = 1
    } finally {
      project.remove()
    }
  }
}

const wanted = process.argv.slice(2)
const unknown = wanted.find((name) => !Object.hasOwn(ROWS, name))
if (unknown === undefined) await printRows(wanted)
else {
  console.error(`No row is named "${unknown}". Choose from: ${Object.keys(ROWS).join(', ')}`)
  process.exitCode = 2
}
