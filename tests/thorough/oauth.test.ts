import { expect, test } from 'vitest'
import { expectSoundRun, protectedShop } from '../e2e/support/protected-shop.ts'
import { RUN, shopProject } from '../e2e/support/source.ts'
import { consent, pageOf, startProtected } from '../tools/mcp/support/protected.ts'
import { startSse } from '../tools/mcp/support/sse.ts'

test('Claude Code passes 40 trials on 3 s tokens', async () => {
  const shop = await startProtected({ lifeS: 3 })
  const project = protectedShop(shop, "'claude-code'")
  const login = project.cli(['login', shop.url, '--no-open'])
  await fetch(await consent(await pageOf(login)))
  await login
  await expectSoundRun(project, shop)
})

test("Claude Code speaks HTTP+SSE through the tap, and a stream that ends is its server's failure", async () => {
  const url = await startSse({ absolute: true, authorization: 'Bearer from-helper' })
  const config = { url, sse: true, writes: 'allow', headersHelper: `echo '{"Authorization": "Bearer from-helper"}'` }
  const project = shopProject(
    `tasks: [calling('works', 'one'), calling('dies', 'drop')], arms: { old: { server: http(${JSON.stringify(config)}) } }`,
  )
  const { all } = await project.run({ TRIALS_TIMEOUT_S: '30' })
  expect(project.records(RUN), all).toMatchObject([
    { status: 'completed', cause: 'server' },
    { success: { pass: true }, metrics: { incidents: [], toolCalls: [{ tool: 'one', wireMs: expect.any(Number) }] } },
  ])
})

test('profile uses a stored login, and one that was revoked before the run stops it at the gates', async () => {
  const shop = await startProtected()
  const project = protectedShop(shop, 'loop')
  const login = project.cli(['login', shop.url, '--no-open'])
  await fetch(await consent(await pageOf(login)))
  await login
  expect((await project.cli(['profile', shop.url])).all).toContain('whoami')

  await shop.revoke('AccessToken', 'RefreshToken')
  const { exitCode, all } = await project.run()
  expect(all).toContain(`Renew it with: npx vitest-trials login ${shop.url}`)
  expect([exitCode, project.records(RUN), project.leftovers()]).toEqual([1, [], []])
})
