import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { type Browser, chromium } from 'playwright-core'
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest'
import { writeInventedRun } from '../../bench/invented-run.ts'
import { findBrowser } from '../../experiments/playwright/browser.ts'
import { writeReport } from '../../src/report/write.ts'
import { emptyStore, runFolder, transcriptOf } from './run-folder.ts'

let browser: Browser
beforeAll(async () => {
  browser = await chromium.launch({ executablePath: await findBrowser() })
}, 60_000)
afterAll(() => browser?.close())

/** Fails the test on any script error, blocked content or request beyond the file itself. */
async function open(store, options = {}, file = 'report.html') {
  await writeReport(store)
  const page = await browser.newPage(options)
  const url = pathToFileURL(join(store.dir, file)).href
  const problems = []
  page.on('pageerror', (error) => problems.push(error.message))
  page.on('console', (message) => problems.push(message.text()))
  page.on('request', (request) => request.url() === url || problems.push(request.url()))
  onTestFinished(async () => {
    await page.close()
    expect(problems).toEqual([])
  })
  await page.goto(url)
  return page
}

test('a block opens to its arms side by side, each a conversation with timings', async () => {
  const store = runFolder({
    trial: ({ arm, n }) => arm === 'remote' && n === 2 && { pass: false, notes: 'Wrong total' },
  })
  for (const arm of ['local', 'remote'])
    store.write(`transcripts/${arm}/order/2.events.jsonl`, transcriptOf({ message: arm }))
  const page = await open(store)
  await page.getByLabel('Show').selectOption('Arms disagree')
  await page.getByText('order #2').click()
  const [left, right] = await page.locator('article').all()
  expect(await page.locator('details').count()).toBe(1)
  expect((await left.innerText()).replace(/\s+/g, ' ')).toContain(
    'Prompt Find the order. 0.50 s Ready, with 1 tool 1.00 s get_order 75 ms {"id":7} Total: 42 1.90 s Model local 2.00 s Finished',
  )
  expect(await right.innerText()).toContain('Wrong total')
  const [leftBox, rightBox] = [await left.boundingBox(), await right.boundingBox()]
  expect([rightBox.y, rightBox.x]).toEqual([leftBox.y, expect.closeTo(leftBox.x + leftBox.width, 0)])
})

test('a failed check shows what was expected and what was found', async () => {
  const checks = [
    { name: 'total', pass: false, expected: 42, found: '<b>41</b>' },
    { name: 'saved', pass: true },
    { name: 'currency', pass: false, expected: 'EUR' },
  ]
  const page = await open(runFolder({ n: 1, trial: () => ({ pass: false, checks }) }))
  await page.locator('summary').click()
  expect(await page.locator('.why').first().innerText()).toBe(
    '✗ total: expected 42, found "<b>41</b>"\n✗ currency: expected "EUR", found nothing',
  )
})

const HOSTILE = '</script></pre><!--<script><img src=x onerror="document.title=1"> & "quoted"'

test('text from agents, tools and pages stays text', async () => {
  const store = runFolder({ n: 1, trial: () => ({ pass: false, notes: HOSTILE, prompt: HOSTILE, machine: HOSTILE }) })
  const transcript = transcriptOf({ tool: HOSTILE, input: { [HOSTILE]: 1 }, result: HOSTILE, message: HOSTILE })
  store.write('transcripts/local/order/1.events.jsonl', transcript)
  const page = await open(store)
  await page.locator('summary').click()
  expect((await page.locator('article').first().innerText()).split(HOSTILE)).toHaveLength(6)
  expect([await page.locator('img').count(), await page.title()]).toEqual([0, 'shop: run'])
})

test('a chart is valid SVG on its own, whatever its labels', async () => {
  const label = '<b>&"\u0001'
  const page = await open(runFolder({ arms: ['local', label] }), {}, 'charts/rates.svg')
  expect(await page.locator('parsererror, b').count()).toBe(0)
  expect(await page.locator('text').allTextContents()).toContain('<b>&" ')
})

test.each([
  ['light', 'rgb(246, 247, 249)', 'rgb(255, 255, 255)'],
  ['dark', 'rgb(14, 18, 23)', 'rgb(23, 28, 35)'],
])('the page and its charts follow a %s theme, and fit a phone', async (colorScheme, background, paper) => {
  const page = await open(runFolder({ model: 'scripted' }), { colorScheme, viewport: { width: 375, height: 700 } })
  await page.locator('summary').first().click()
  const found = await page.evaluate(() => ({
    background: getComputedStyle(document.body).backgroundColor,
    paper: getComputedStyle(document.querySelector('.paper')).fill,
    width: document.documentElement.scrollWidth,
  }))
  expect(found).toEqual({ background, paper, width: 375 })
})

test('a large run is paged, and any trial of it can be reached', async () => {
  const store = emptyStore()
  writeInventedRun(store, 500)
  const page = await open(store)
  await page.getByRole('button', { name: 'Next' }).click()
  expect([await page.locator('output').innerText(), await page.locator('details').count()]).toEqual([
    '21 to 40 of 250',
    20,
  ])
  await page.getByRole('combobox', { name: 'Task' }).selectOption('tier3_task_10')
  await page.getByRole('spinbutton').fill('25')
  await page.getByText('tier3_task_10 #25').click()
  expect(await page.locator('article').last().innerText()).toContain('All items are in stock')
})

test('a huge result is shortened, and the steps around it are not', async () => {
  const store = runFolder({ n: 1 })
  store.write('transcripts/local/order/1.events.jsonl', transcriptOf({ result: 'word '.repeat(400_000) }))
  const page = await open(store)
  expect(store.readText('report.html').length).toBeLessThan(200_000)
  expect(await page.locator('article').first().textContent()).toMatch(/….*Done\./)
})
