import { join } from 'node:path'
import { Store } from '../../src/store/store.ts'
import { memoryLimit, type Row, timeRatio } from '../finding.ts'
import { writeInventedRun } from '../invented-run.ts'
import { inTurn } from '../measure.ts'
import { CHECKOUT } from '../project.ts'

export const report: Row = async (project) => {
  writeInventedRun(new Store(project.path('run')), 10_000)
  const [plain, withPage, floor] = await inTurn(
    5,
    () => project.cli('report', 'run', '--no-html'),
    () => project.cli('report', 'run'),
    () => project.node([join(CHECKOUT, 'bench/floors/read-run.js'), 'run']),
  )
  return [
    timeRatio('10,000 records, without HTML', plain, floor, 4),
    memoryLimit('Its memory', plain, 400),
    timeRatio('With report.html', withPage, floor, null),
    memoryLimit('Its memory', withPage, null),
  ]
}
