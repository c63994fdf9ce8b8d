import { statSync } from 'node:fs'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { chromium } from 'playwright-core'
import { findBrowser } from '../../experiments/playwright/browser.ts'
import { Store } from '../../src/store/store.ts'
import { type Finding, memoryLimit, type Row, seconds, timeRatio } from '../finding.ts'
import { writeInventedRun } from '../invented-run.ts'
import { inTurn } from '../measure.ts'
import { CHECKOUT } from '../project.ts'

const ROUNDS = 5
const READY_MS = 2000

export const report: Row = async (project) => {
  writeInventedRun(new Store(project.path('run')), 10_000)
  writeInventedRun(new Store(project.path('wide')), 10_000, { arms: 10, tasks: 100 })
  const parse = (run: string) => () => project.node([join(CHECKOUT, 'bench/floors/read-run.js'), run])
  const [plain, withPage, floor, wide, wideFloor] = await inTurn(
    ROUNDS,
    () => project.cli('report', 'run', '--no-html'),
    () => project.cli('report', 'run'),
    parse('run'),
    () => project.cli('report', 'wide', '--no-html'),
    parse('wide'),
  )
  return [
    timeRatio('10,000 records, without HTML', plain, floor, 4),
    memoryLimit('Its memory', plain, 400),
    timeRatio('With report.html', withPage, floor, null),
    memoryLimit('Its memory', withPage, null),
    await timePage(project.path('run/report.html')),
    timeRatio('10 arms × 100 tasks × 10 trials, without HTML', wide, wideFloor, 10),
  ]
}

/** From asking a running browser for the file until the page has listed its trials and painted. */
async function timePage(path: string): Promise<Finding> {
  const browser = await chromium.launch({ executablePath: findBrowser() })
  try {
    const [{ ms }] = await inTurn(ROUNDS, async () => {
      const page = await browser.newPage()
      const start = performance.now()
      await page.goto(pathToFileURL(path).href)
      const range = await page.evaluate(
        "new Promise(requestAnimationFrame).then(() => document.getElementById('range').value)",
      )
      const cost = { ms: performance.now() - start, peakMb: null }
      if (range !== '1 to 25 of 10000') throw new Error(`The page lists "${range}".`)
      await page.close()
      return cost
    })
    const work = `That page, of ${Math.round(statSync(path).size / 1e6)} MB, ready in Chromium`
    return { work, ours: seconds(ms), against: '', result: '', target: `≤ ${seconds(READY_MS)}`, met: ms <= READY_MS }
  } finally {
    await browser.close()
  }
}
