import { join } from 'node:path'
import { expect } from 'vitest'
import { CLIENT } from '../../tools/mcp/support/protected.ts'
import { REPO } from './project.ts'
import { RUN, shopProject } from './source.ts'

/** An experiment with an arm for each way to get a token. `agent` is source text, and `loop` is at hand. */
export function protectedShop({ url }, agent) {
  return shopProject(
    `tasks: [calling('ask', 'whoami', 'whoami')], arms: {
      login: { agent: ${agent}, server: http({ url: '${url}', oauth: true }) },
      robot: { agent: ${agent}, server: http({ url: '${url}', oauth: ${JSON.stringify(CLIENT)} }) },
    }`,
    `import { loop } from ${JSON.stringify(join(REPO, 'tests/e2e/support/loop-agent.ts'))}`,
  )
}

/** 40 trials at 4 at once all pass across rotations, and no token is kept or shown, though the server echoes them. */
export async function expectSoundRun(project, shop) {
  const { exitCode, all } = await project.run({ TRIALS_N: '20', TRIALS_CONCURRENCY: '4' })
  expect(exitCode, all).toBe(0)
  expect(project.records(RUN).map(({ success }) => success.pass)).toEqual(Array(40).fill(true))
  expect(project.has(`${RUN}/attempts`)).toBe(false)
  expect(new Set(shop.grants)).toEqual(new Set(['authorization_code', 'refresh_token', 'client_credentials']))
  expect(shop.grants.filter((grant) => grant === 'refresh_token').length).toBeGreaterThan(1)
  expect(project.json(`${RUN}/gates/auth.json`).details.grants.robot).toEqual({ issuer: shop.issuer, scopes: ['read'] })
  expect(project.read(`${RUN}/report.md`).replaceAll('\\', '')).toContain(`| login | ${shop.issuer} | read |`)
  const kept = [all, ...Object.values(project.contents('out')), ...Object.values(project.contents('artifacts'))].join()
  expect(kept).toContain('[REDACTED:access_token]')
  expect([...shop.tokens, CLIENT.clientSecret].filter((secret) => kept.includes(secret))).toEqual([])
}
