import { expect, test } from 'vitest'
import { Budget } from '../../../src/engine/run/budget.ts'
import { writeReport } from '../../../src/report/write.ts'
import { trialPaths } from '../../../src/store/layout.ts'
import { emptyStore, recordOf, runFolder, save } from '../../report/run-folder.ts'

const CAPS = { model: 'live', budgetUsd: 10, budgetTokens: 3000 }
const TOKENS = { inputTokens: 700, outputTokens: 100, cachedInputTokens: 150, cacheCreationInputTokens: 50 }
const reply = (costUsd) => [{ type: 'reply' }, { type: 'usage', model: 'local', ...TOKENS, costUsd }]

/** Stores a trial with these events. Without `changes` it was interrupted, and has no record. */
function storeTrial(store, trialN, events, changes) {
  const key = { arm: 'local', taskId: 'order', trialN }
  store.write(trialPaths(key).transcript, '')
  store.write(trialPaths(key).events, events.map((event) => JSON.stringify(event)).join('\n'))
  const record = changes && recordOf(key, changes)
  if (record) save(store, record)
  return record
}

const UNPRICED = { metrics: { totalCostUsd: null } }

test('tokens with no price stop the run, counting earlier attempts, timeouts and interrupted trials', () => {
  const store = emptyStore()
  storeTrial(store.within('attempts/1/'), 1, reply(), UNPRICED)
  storeTrial(store, 2, reply())
  const budget = new Budget(CAPS, store)
  expect(budget.refusal()).toBeNull()
  budget.add(storeTrial(store, 1, reply(), { tokens: null, timedOut: true }))
  const refusal = /used 3,000 tokens .* its limit is 3,000\. Raise TRIALS_BUDGET_TOKENS/
  expect(budget.refusal()).toMatch(refusal)
  expect(new Budget(CAPS, store).refusal()).toMatch(refusal)
  expect(new Budget({ ...CAPS, budgetTokens: 3001 }, store).refusal()).toBeNull()
})

test('a reply counts in dollars where it has a price, and in tokens only where it has none', () => {
  const store = emptyStore()
  storeTrial(store, 1, reply(0.25), { tokens: 50_000 })
  storeTrial(store, 2, [...reply(1), ...reply(1), ...reply()], UNPRICED)
  const budget = new Budget({ ...CAPS, budgetTokens: 1001 }, store)
  expect([budget.spentUsd, budget.isPartial, budget.refusal()]).toEqual([2.25, true, null])
})

test('a judge with no price counts in tokens, each of them once', () => {
  const judged = (totalTokens) => ({ evidence: { judgement: { costUsd: null, totalTokens } } })
  const budget = new Budget(CAPS, emptyStore())
  budget.addJudging(judged(2000))
  budget.addJudging(judged(2999), judged(2000))
  expect(budget.refusal()).toBeNull()
  budget.addJudging(judged(1))
  expect(budget.refusal()).toContain('TRIALS_BUDGET_TOKENS')
})

test('the report has all that the budget counts, with the attempts that were stopped', async () => {
  const store = runFolder({ n: 2 })
  const spent = async () => (await writeReport(store)).arms.find(({ name }) => name === 'local').spentUsd
  store.remove(trialPaths({ arm: 'local', taskId: 'order', trialN: 2 }).record)
  const before = await spent()
  storeTrial(store, 2, [...reply(0.25), ...reply(0.5)])
  storeTrial(store.within('attempts/1/'), 2, reply(2))
  expect(await spent()).toBeCloseTo(before + 2.75)
})

test('a trial that made no request does not make an unknown price zero', async () => {
  const store = runFolder({ n: 2 })
  storeTrial(store, 1, reply(), UNPRICED)
  storeTrial(store, 2, [], { metrics: { totalCostUsd: 0, turns: 0 } })
  const arm = (await writeReport(store)).arms.find(({ name }) => name === 'local')
  expect(arm).toMatchObject({ spentUsd: null, unknownCosts: 1, means: { costUsd: null } })
})
