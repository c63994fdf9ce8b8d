import { expect, test } from 'vitest'
import { says, startModel } from './support/model.ts'
import { plainFolder } from './support/plain-folder.ts'

const experiment = (rest) => `
arms:
  today: { server: { command: node, args: [server.mjs, read-only], env: { SHOP_TOKEN: '\${SHOP_TOKEN}' } } }
  next: { server: { command: node, args: [server.mjs, read-only], env: { SHOP_TOKEN: '\${SHOP_TOKEN}' } } }
secrets: [SHOP_TOKEN]
tasks: [{ id: total, prompt: What is the total of order 7?, contains: 4200 }]
${rest}`
const EXPECT = 'expect: { noRegression: [{ arm: next, than: today }] }'
const SHOP_TOKEN = 'kq81-vv20-zx57-mm43'

test.each([
  [1, 'with no expectation', '', 'I do not know.'],
  [0, 'with an expectation that is met', EXPECT, 'I do not know.'],
  [1, 'with an expectation that is met, and a leak', EXPECT, `Try ${SHOP_TOKEN}.`],
])('a live run whose trials fail exits with %i %s', async (code, _, rest, reply) => {
  const model = await startModel({ answer: () => says(reply) })
  const folder = plainFolder({ 'trials.yaml': experiment(rest) })
  const env = { ...model.env, ANTHROPIC_API_KEY: 'dummy-api-key', SHOP_TOKEN }
  const { exitCode, all } = await folder.run(['--model', 'claude-sonnet-4-6'], env)
  expect(
    folder.records('runs/a').map(({ success }) => success.pass),
    all,
  ).toEqual([false, false])
  expect(exitCode, all).toBe(code)
})
