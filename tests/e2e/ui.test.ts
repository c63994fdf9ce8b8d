import { chromium } from 'playwright-core'
import { expect, onTestFinished, test } from 'vitest'
import { findBrowser } from '../../experiments/playwright/browser.ts'
import { findFreePort } from '../../src/process/loopback.ts'
import { createProject, REPO } from './support/project.ts'
import { RUN, shopProject } from './support/source.ts'

test('the viewer shows a red case with its diagnosis in a browser, and runs and changes nothing', async () => {
  const project = shopProject(`tasks: [task(), task('wrong', {
    script: ({ agent }) => agent.call('get_order').then(() => agent.write('answer.json', { cents: '<b>one</b>' })),
  })]`)
  await project.run()
  const before = project.contents('out')

  const port = await findFreePort()
  const viewer = project.cli(['ui', RUN, '--no-open', '--port', String(port)])
  let output = ''
  viewer.all.on('data', (chunk) => {
    output += chunk
  })
  const browser = await chromium.launch({
    executablePath: findBrowser(),
    args: ['--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'],
  })
  onTestFinished(() => browser.close())
  try {
    await expect.poll(() => output, { timeout: 60_000 }).toContain('nothing was run')
    const page = await browser.newPage({ viewport: { width: 1400, height: 800 } })
    await page.goto(/http:\/\/127\S+/.exec(output)[0])
    await page.getByText('wrong on local #1').first().click()
    const { cents } = project.record('local/wrong/1').evidence.hidden
    for (const text of [
      `total: expected ${cents}, found "<b>one</b>"`,
      'Prompt: Save the total',
      'Last tool calls:',
      "-t '^wrong on local #1$'",
    ]) {
      await expect.poll(() => page.locator('body').innerText(), { timeout: 20_000 }).toContain(text)
    }
    const link = await page.getByRole('link', { name: /Download/ }).getAttribute('href')
    expect(await (await page.request.get(new URL(link, page.url()).href)).text()).toBe(
      before['shop/run/transcripts/local/wrong/1.events.jsonl'],
    )
    if (process.env.SCREENSHOT) await page.screenshot({ path: process.env.SCREENSHOT })
  } finally {
    viewer.kill('SIGINT')
    await viewer
  }
  expect([project.contents('out'), project.setups().length, project.leftovers()]).toEqual([before, 2, []])
})

test('the viewer opens a run of format 1', async () => {
  const port = String(await findFreePort())
  const viewer = createProject().cli(['ui', `${REPO}/tests/released/37dc732/whole`, '--no-open', '--port', port])
  let output = ''
  viewer.all.on('data', (chunk) => {
    output += chunk
  })
  try {
    await expect.poll(() => output, { timeout: 60_000 }).toContain('8 passed')
  } finally {
    viewer.kill('SIGINT')
    await viewer
  }
})
