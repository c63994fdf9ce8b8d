import { join } from 'node:path'
import { chromium } from 'playwright-core'
import { expect, onTestFinished, test } from 'vitest'
import { findBrowser } from '../../experiments/playwright/browser.ts'
import { pageOf, startProtected } from '../tools/mcp/support/protected.ts'
import { expectSoundRun, protectedShop } from './support/protected-shop.ts'
import { RUN } from './support/source.ts'

test('after one login in a browser, 40 trials pass on 3 s tokens, and a revoked login stops the run unscored', {
  tags: 'slow',
}, async () => {
  const shop = await startProtected({ lifeS: 3 })
  const project = protectedShop(shop, 'loop')
  const login = project.cli(['login', shop.url, '--no-open'])
  onTestFinished(() => void login.kill())
  const address = await pageOf(login)
  const browser = await chromium.launch({
    executablePath: findBrowser(),
    args: ['--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost'],
  })
  onTestFinished(() => browser.close())
  const page = await browser.newPage()
  await page.goto(address)
  await page.fill('[name=login]', 'tester')
  await page.fill('[name=password]', 'any')
  for (const name of ['Sign-in', 'Continue']) await page.getByRole('button', { name }).click()
  await page.getByText('You can close this tab').waitFor()
  await browser.close()
  expect((await login).all).toContain(`Issuer: ${shop.issuer}\n  Scopes: read`)

  await expectSoundRun(project, shop)

  const revokedAt = shop.calls + 3
  shop.onCall = (n) => n === revokedAt && shop.revoke('AccessToken', 'RefreshToken', 'Grant')
  const { exitCode, all } = await project.run({
    TRIALS_RUN: 'cut',
    TRIALS_N: '5',
    TRIALS_ARMS: 'login',
    TRIALS_CONCURRENCY: '1',
  })
  expect([exitCode, all]).toEqual([1, expect.stringContaining(`Renew it with: npx vitest-trials login ${shop.url}`)])
  expect(
    project.records(join(RUN, '../cut')).map(({ status, cause, success }) => [status, cause, success.pass]),
  ).toEqual([
    ['completed', null, true],
    ['error', 'harness', null],
  ])
})
