import { MockLanguageModelV3 } from 'ai/test'
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest'
import { AGENTS, apiAgent } from '../../src/agents/registry.ts'
import { runAgent } from '../../src/agents/run-agent.ts'
import { loadPrices, Spending } from '../../src/agents/spending.ts'
import { callsOf } from '../../src/agents/transcript.ts'
import { Cleanups } from '../../src/system/process/cleanups.ts'
import { TrialClock } from '../../src/system/process/clock.ts'
import { Guard } from '../../src/system/process/guard.ts'
import { createWorkspace } from '../../src/system/process/workspace.ts'
import { REPO } from '../e2e/support/project.ts'
import { startVendors } from '../e2e/support/vendors.ts'

let guard
beforeAll(async () => {
  guard = new Guard()
  await guard.ready()
})
afterAll(() => guard.close())

const server = {
  ...{ name: 'shop', transport: 'stdio', command: process.execPath, args: [`${REPO}/tests/e2e/support/unruly.js`] },
  ...{ env: {}, tools: [], alwaysLoad: false, startTimeoutS: 30, callTimeoutS: 30 },
}

/** One live trial of a real agent, with no run around it. */
async function trialOn(agent, model, env = {}, changes = {}) {
  const base = { PATH: process.env.PATH, ...env }
  const { transcript, thrown, fault } = await runAgent(guard, {
    ...{ agent, timeoutS: 50, clock: new TrialClock(), spending: new Spending(2, await loadPrices()) },
    ...{ storeOutput: (line) => line, storeEvent: (event) => event, stopsAt: () => false },
    workspace: createWorkspace(guard, base, new Cleanups(0)),
    signal: new AbortController().signal,
    context: {
      ...{ prompt: 'Behave: now', systemPrompt: 'Be brief.', servers: [server], builtIns: ['Write'], followsUp: true },
      ...{
        toolSearch: 'false',
        model: { name: model, scripted: null },
        root: REPO,
        env: base,
        taskEnv: {},
        ...changes,
      },
    },
  })
  return { ...transcript, calls: callsOf(transcript), trouble: thrown ?? fault }
}

async function vendorsFor(answer) {
  const vendors = await startVendors(answer)
  onTestFinished(vendors.close)
  return vendors
}

test("a model object of the user's own runs up to the limit on steps, at no known price", async () => {
  const call = { type: 'tool-call', toolCallId: 'one', toolName: 'shop__orders_get', input: '{}' }
  const model = new MockLanguageModelV3({
    doGenerate: {
      content: [call, { ...call, toolName: 'nothing' }, { ...call, input: '[1' }],
      finishReason: { unified: 'tool-calls' },
      usage: { inputTokens: { total: 10 }, outputTokens: { total: 5 } },
      warnings: [],
    },
  })
  const { end, calls, usages, trouble } = await trialOn(apiAgent({ model, maxSteps: 2 }), 'unused')
  expect([trouble, end.outcome, usages.length, usages[0].costUsd]).toEqual([null, 'budget', 2, undefined])
  expect(calls.slice(0, 3).map(({ server, tool, result }) => [server, tool, result.refused, result.text])).toEqual([
    ['shop', 'orders.get', false, 'dotted'],
    [null, 'nothing', true, 'There is no tool named nothing.'],
    ['shop', 'orders.get', true, 'The arguments are not a JSON object.'],
  ])
  expect(model.doGenerateCalls[0].prompt[0].content).toMatch(/Be brief\.$/)
})

test.each([
  ['api', 'anthropic/claude-sonnet-4-6', 'claude-sonnet-4-6', true],
  ['api', 'openai/gpt-5', 'gpt-5', true],
  ['api', 'google/gemini-2.5-pro', 'gemini-2.5-pro', true],
  ['api', 'gpt-oss-20b', 'gpt-oss-20b', false],
  ['codex', 'gpt-6.3-astra', 'gpt-5', true],
  ['gemini', 'gemini-2.5-pro', 'gemini-2.5-pro', true],
])("%s on %s counts the tokens of the endpoint's own tally", async (agent, model, served, isPriced) => {
  const { env, tallies, requests } = await vendorsFor((_, turn, text) => {
    const name = /"name":"(\w+_who)"/.exec(text)?.[1]
    const call = { name, input: '{}', code: name ? undefined : 'text(await tools.mcp__shop__who({}))' }
    return [{ status: 429, text: 'Slow down.' }, { call }][turn] ?? { text: 'Done.' }
  })
  const { end, usages, calls, trouble } = await trialOn(AGENTS[agent], model, env)
  expect([trouble, end?.outcome]).toEqual([null, 'finished'])
  expect(calls).toMatchObject([{ server: 'shop', tool: 'who', turn: 1, result: { text: 'me {}', isError: false } }])
  const tally = tallies[`now ${served}`]
  const total = (kind) => usages.reduce((sum, usage) => sum + usage[kind], 0)
  expect(Object.fromEntries(Object.keys(tally).map((kind) => [kind, total(kind)]))).toEqual(tally)
  expect(total('costUsd') > 0).toBe(isPriced)
  expect(requests[0].text).toContain('Be brief.')
})

test.each([
  [500, 'Failed to parse tool call arguments as JSON', 'model-failed', undefined],
  [400, 'the request exceeds the available context size', 'model-failed', undefined],
  [401, 'Wrong key', 'api-failed', 'Check OPENAI_COMPATIBLE_API_KEY and OPENAI_COMPATIBLE_BASE_URL'],
  [400, 'llama2 does not support tools', 'api-failed', 'cannot call tools'],
])('HTTP %i with "%s" ends a trial as %s, and is not tried again', async (status, text, outcome, fatal) => {
  const { env, requests } = await vendorsFor(() => ({ status, text }))
  const { end } = await trialOn(AGENTS.api, 'local', env, { servers: [] })
  expect([end.outcome, end.fatal, requests.length]).toEqual([outcome, fatal && expect.stringContaining(fatal), 1])
})

test("on Codex a result is what the model's script printed, and a script's mistake is on record", async () => {
  const scripts = [
    'const r = await tools.mcp__shop__who({ a: 1 }); await tools.mcp__shop__who({ a: 2 }); text(r)',
    'await tools.mcp__shop__absent({})',
    'text(ALL_TOOLS.filter(t => /orders/.test(t.name)))',
  ]
  const { env } = await vendorsFor((_, turn) => (scripts[turn] ? { call: { code: scripts[turn] } } : { text: 'Done.' }))
  const { calls, deferred } = await trialOn(AGENTS.codex, 'gpt-6.3-astra', env)
  expect(deferred).toBe(true)
  expect(calls).toMatchObject([
    { turn: 1, tool: 'who', overlapped: false, result: { text: 'me {"a":1}' } },
    { turn: 1, tool: 'who', overlapped: false, result: { text: expect.not.stringContaining('2') } },
    { turn: 2, name: 'mcp__shop__absent', result: { refused: true } },
    { turn: 3, server: null, search: { names: [] }, result: { surfaced: [{ name: 'mcp__shop__orders_get' }] } },
  ])
})

test('Codex is stopped before it asks a model to which it would give no way to save a file', async () => {
  const { env, requests } = await vendorsFor(() => ({ text: 'Done.' }))
  const { trouble } = await trialOn(AGENTS.codex, 'unheard-of', env, { servers: [] })
  expect([trouble, requests]).toEqual([expect.stringContaining('Give the arm builtIns: []'), []])
})
