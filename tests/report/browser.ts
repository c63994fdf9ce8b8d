import { readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { pathToFileURL } from 'node:url'
import { chromium } from 'playwright-core'
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest'
import { findBrowser } from '../../experiments/playwright/browser.ts'

const AXE = readFileSync(createRequire(import.meta.url).resolve('axe-core/axe.min.js'), 'utf8')

/** One browser for a test file. */
export function sharedBrowser() {
  let browser
  beforeAll(async () => {
    const args = ['--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1']
    browser = await chromium.launch({ executablePath: await findBrowser(), args })
  }, 120_000)
  afterAll(() => browser?.close())

  /** Fails the test on any script error, blocked content or request beyond the file itself. */
  async function openFile(path, options = {}) {
    const page = await browser.newPage(options)
    const url = pathToFileURL(path).href
    const problems = []
    page.on('pageerror', (error) => problems.push(error.message))
    page.on('console', (message) => problems.push(message.text()))
    page.on('request', (request) => request.url().startsWith(url) || problems.push(request.url()))
    onTestFinished(async () => {
      await page.close()
      expect(problems).toEqual([])
    })
    await page.goto(url)
    return page
  }
  return { openFile, newPage: (options) => browser.newPage(options) }
}

/** What axe-core finds wrong with the page as it stands. */
export async function violationsIn(page) {
  await page.evaluate(AXE)
  const { violations } = await page.evaluate('axe.run({ preload: false, resultTypes: ["violations"] })')
  return violations.map(({ id, nodes }) => `${id}: ${nodes[0].html.slice(0, 150)}`)
}

/** The elements that reach past the right edge of the screen. */
export function offScreen(page) {
  return page.evaluate(() =>
    [...document.querySelectorAll('tbody td, dd, p, pre, select, figure circle, figure small')]
      .filter((element) => element.getBoundingClientRect().right > innerWidth)
      .map((element) => element.outerHTML.slice(0, 100)),
  )
}

export const textOf = async (locator) => (await locator.innerText()).replace(/\s+/g, ' ')

/** The trials that are listed, as lines of text. */
export const listed = (page) => async () =>
  (await page.locator('#list tbody tr').allInnerTexts()).map((row) => row.replace(/\s+/g, ' ').trim())

export async function openTrial(page, id) {
  await page.goto(`${page.url().split('#')[0]}#trials?open=${encodeURIComponent(id)}`)
  const [arm, task, n] = id.split('/')
  await page.getByRole('heading', { name: `${task} #${n} on ${arm}` }).waitFor()
  return page.locator('article').first()
}
