import { expect, test } from 'vitest'
import { loadPrices } from '../../src/agents/prices.ts'
import { Spending } from '../../src/agents/spending.ts'
import { createProject } from '../e2e/support/project.ts'

const NONE = { inputTokens: 0, outputTokens: 0, cachedInputTokens: 0, cacheCreationInputTokens: 0 }
const reply = (fields) => ({
  ...NONE,
  inputTokens: 100_000,
  model: 'claude-sonnet-4-6',
  provider: 'anthropic',
  ...fields,
})
const LOCAL = { endpoint: 'http://127.0.0.1:4000' }

test.each([
  ['the vendor', {}, {}, 0.3, 'list'],
  ['a public gateway', { endpoint: 'https://gateway.example.com' }, {}, 0.3, 'list'],
  ['loopback', LOCAL, {}, 0.3, 'assumed'],
  ['a private network', { endpoint: 'http://192.168.1.7:8080' }, {}, 0.3, 'assumed'],
  ['a gateway on loopback', LOCAL, { 'claude-*': 'list' }, 0.3, 'list'],
  ['a compatible gateway', { ...LOCAL, provider: undefined }, { '*': 'list' }, 0.3, 'list'],
  ['a free model', LOCAL, { '*': 'list', 'claude-sonnet-4-6': { input: 0, output: 0 } }, 0, 'given'],
  ["the user's price", { cachedInputTokens: 1e6, outputTokens: 1e6 }, { '*': { input: 1, output: 2 } }, 3.1, 'given'],
  ['the one-hour cache', { inputTokens: 0, cacheCreationInputTokens: 1e5, hourCacheTokens: 1e5 }, {}, 0.6, 'list'],
])('the price with %s', async (_, fields, prices, usd, basis) => {
  expect((await loadPrices({ prices }))(reply(fields))).toEqual({ usd: expect.closeTo(usd, 6), basis })
})

test.each(['gpt-6.3-astra', 'gpt-6.2-astra', 'gpt-6.2-sol', 'gpt-6.1-terra', 'gpt-99-sol'])(
  'a cap in dollars holds %s',
  async (model) => {
    const spending = new Spending(0.1, await loadPrices())
    spending.add(reply({ model, provider: 'openai' }))
    expect(spending.overCap).toBe('$0.1')
  },
)

test("an assumed price is no cost, and nor is the agent's own total for it", async () => {
  const spending = new Spending(2, await loadPrices())
  const { costUsd, uncachedCostUsd, assumedUsd } = spending.add(reply(LOCAL))
  expect([costUsd, uncachedCostUsd, assumedUsd]).toEqual([undefined, undefined, expect.closeTo(0.3, 6)])
  expect(spending.close({ type: 'end', costUsd: 0.3 }).costUsd).toBeUndefined()
})

test('a newer table takes the place of the bundled one, and a file that is none is refused', async () => {
  const prices = { input_mtok: { base: 7, tiers: [{ start: 272_000, price: 14 }] } }
  const table = [{ id: 'openai', models: [{ id: 'gpt-next', match: { equals: 'gpt-next' }, prices }] }]
  const root = createProject({ 'data.json': JSON.stringify(table) }).path('.')
  const price = await loadPrices({ root, env: { TRIALS_PRICE_TABLE: 'data.json' } })
  expect(price(reply({ model: 'gpt-next', provider: 'openai' }))).toEqual({ usd: expect.closeTo(0.7), basis: 'list' })
  await expect(loadPrices({ root, env: { TRIALS_PRICE_TABLE: 'package.json' } })).rejects.toThrow(
    'must name a data.json',
  )
})
