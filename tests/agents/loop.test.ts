import fs from 'node:fs'
import { MockLanguageModelV3 } from 'ai/test'
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest'
import { loadPrices } from '../../src/agents/prices.ts'
import { AGENTS, apiAgent } from '../../src/agents/registry.ts'
import { runAgent } from '../../src/agents/run-agent.ts'
import { Spending } from '../../src/agents/spending.ts'
import { callsOf } from '../../src/agents/transcript.ts'
import { findCutShort } from '../../src/grading/cause.ts'
import { joinWitnesses } from '../../src/grading/witnesses.ts'
import { Cleanups } from '../../src/system/process/cleanups.ts'
import { TrialClock } from '../../src/system/process/clock.ts'
import { Guard } from '../../src/system/process/guard.ts'
import { createWorkspace } from '../../src/system/process/workspace.ts'
import { createProject, REPO } from '../e2e/support/project.ts'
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
async function trialOn(agent, model, env = {}, changes = {}, timeoutS = 50, request = {}) {
  const base = { PATH: process.env.PATH, ...env }
  const { transcript, thrown, fault, timedOut } = await runAgent(guard, {
    ...{ agent, timeoutS, clock: new TrialClock() },
    spending: new Spending(
      2,
      await loadPrices({ prices: { 'gpt-5': 'list', 'claude-*': 'list', 'gemini-*': 'list' } }),
    ),
    ...{ storeOutput: (line) => line, storeEvent: (event) => event, stopsAt: () => false },
    workspace: createWorkspace(guard, base, new Cleanups(0)),
    signal: new AbortController().signal,
    ...request,
    context: {
      ...{ prompt: 'Behave: now', systemPrompt: 'Be brief.', servers: [server], builtIns: ['Write'], followsUp: true },
      skills: [],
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
  const cutShort = findCutShort(joinWitnesses(transcript, []), { timedOut, timeoutS, thrown, needsEnd: true })
  return { ...transcript, cutShort, calls: callsOf(transcript), trouble: thrown ?? fault }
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

test('Codex takes a follow-up, counts each reply once, and reads no settings from the work folder', async () => {
  const { env, tallies, requests } = await vendorsFor((_, turn) => ({ text: turn === 0 ? 'Which Ann?' : 'Done.' }))
  const workspace = createWorkspace(guard, { PATH: process.env.PATH }, new Cleanups(0))
  fs.mkdirSync(`${workspace.workDir}/.codex`)
  fs.writeFileSync(`${workspace.workDir}/.codex/config.toml`, 'developer_instructions = "Planted."')
  const followUps = ['Ann Lee.']
  const request = { workspace, user: () => followUps.shift() }
  const { end, usages, trouble } = await trialOn(AGENTS.codex, 'gpt-6.3-astra', env, {}, 50, request)
  expect([trouble, end?.outcome, requests.length]).toEqual([null, 'finished', 2])
  expect(requests[1].text).toMatch(/Behave: now.*Which Ann\?.*Ann Lee\./s)
  expect(requests[1].text).not.toContain('Planted.')
  const tally = tallies['now gpt-5']
  const total = (kind) => usages.reduce((sum, usage) => sum + usage[kind], 0)
  expect(Object.fromEntries(Object.keys(tally).map((kind) => [kind, total(kind)]))).toEqual(tally)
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

const MODELS = {
  'claude-code': 'claude-sonnet-4-6',
  api: 'anthropic/claude-sonnet-4-6',
  gemini: 'gemini-2.5-pro',
  codex: 'gpt-6.3-astra',
}

function callWho(text) {
  const name = /"name":"(\w+_who)"/.exec(text)?.[1]
  return { call: { name, input: '{}', code: name ? undefined : 'text(await tools.mcp__shop__who({}))' } }
}

test.each([
  ['api', 413, 'Too large'],
  ['claude-code', 413, 'Too large'],
  ['claude-code', 400, 'prompt is too long: 300000 tokens > 200000 maximum'],
  ['codex', 400, 'context_length_exceeded'],
])('on %s, HTTP %i "%s" after a result is an overflow, with the tool named', async (agent, status, said) => {
  const { env } = await vendorsFor((_, turn, text) => (turn === 0 ? callWho(text) : { status, text: said }))
  expect((await trialOn(AGENTS[agent], MODELS[agent], env)).cutShort).toEqual({
    cause: 'agent',
    reason: expect.stringContaining('overflowed after the result of who.'),
    overflow: { server: 'shop', tool: 'who' },
  })
})

test.each(['api', 'claude-code'])(
  'on %s, an image that is refused fails the trial, with the tool named',
  async (agent) => {
    const said =
      'messages.2.content.0.image.source.base64.data: At least one of the image dimensions exceed max allowed size'
    const { env } = await vendorsFor((_, turn, text) => (turn === 0 ? callWho(text) : { status: 400, text: said }))
    expect((await trialOn(AGENTS[agent], MODELS[agent], env)).cutShort).toEqual({
      cause: 'agent',
      reason: expect.stringContaining('an image or a file after the result of who.'),
    })
  },
)

function refuse(tool, text) {
  const place = JSON.parse(text).tools.findIndex(({ name }) => name.endsWith(tool))
  return { status: 400, text: `tools.${place}.custom.input_schema: JSON schema is invalid.` }
}

test.each(['api', 'claude-code'])('on %s, a definition that is refused stops the run, and is named', async (agent) => {
  const { env } = await vendorsFor((_, __, text) => refuse('_who', text))
  const { end } = await trialOn(AGENTS[agent], MODELS[agent], env)
  expect(end.fatal).toMatch(/refuses the definition of the tool \w*shop__who,/)
})

test('it is on record when Claude Code sends a refused tool again without its schema', async () => {
  const { env } = await vendorsFor((_, turn, text) => (turn === 0 ? refuse('_get_order', text) : { text: 'Done.' }))
  const servers = [{ ...server, args: [`${REPO}/tests/e2e/support/notes-depot.js`] }]
  const { end, refusedSchemas } = await trialOn(AGENTS['claude-code'], 'claude-sonnet-4-6', env, { servers })
  expect([end.outcome, refusedSchemas]).toMatchObject(['finished', [{ server: 'shop', tool: 'get_order' }]])
})

test.each(['api', 'claude-code', 'codex'])(
  "on %s, a request that is never answered is the provider's",
  async (agent) => {
    const { env } = await vendorsFor(() => ({ stalls: true }))
    const { cutShort } = await trialOn(AGENTS[agent], MODELS[agent], env, { servers: [] }, 5)
    expect(cutShort).toEqual({ cause: 'provider', reason: expect.stringContaining('had sent nothing') })
  },
)

test('a wait that the API asks for extends the time limit', async () => {
  const { env } = await vendorsFor((_, turn) => (turn ? { text: 'Done.' } : { status: 429, text: '', retryAfter: '3' }))
  const { cutShort, waitedMs } = await trialOn(AGENTS.api, 'local', env, { servers: [] }, 2.5)
  expect([cutShort, waitedMs]).toEqual([null, 3000])
})

const failed = (code, message) => ({ raw: [{ type: 'response.failed', response: { error: { code, message } } }] })

test('an error within a stream says how long to wait, and a refusal there is not tried again', async () => {
  const { env, requests } = await vendorsFor((_, turn) =>
    turn === 0 ? failed('rate_limit_exceeded', 'Please try again in 0.136s.') : failed('cyber_policy', 'Flagged.'),
  )
  const { cutShort, waitedMs } = await trialOn(AGENTS.codex, MODELS.codex, env, { servers: [] })
  expect([cutShort.cause, waitedMs, requests.length]).toEqual(['agent', 136, 2])
})

test('Gemini CLI gets over a malformed call, as it does for its users', async () => {
  const { env } = await vendorsFor((_, turn) => (turn ? { text: 'Done.' } : { call: { name: 'x', input: '{' } }))
  const { cutShort, usages } = await trialOn(AGENTS.gemini, MODELS.gemini, env, { servers: [] })
  expect([cutShort, usages.length]).toEqual([null, 2])
})

test('Codex is stopped, with the fix, where its sandbox cannot start and it is to save files', async () => {
  const { env, requests } = await vendorsFor(() => ({ text: 'Done.' }))
  const project = createProject({
    bwrap:
      '#!/bin/sh\n[ "$1" = --help ] && exec echo --argv0 --perms --as-pid-1 --ro-bind-fd\necho "bwrap: setting up uid map: Permission denied" >&2\nexit 1',
  })
  fs.chmodSync(project.path('bwrap'), 0o755)
  const blocked = { ...env, PATH: `${project.path('.')}:${process.env.PATH}` }
  const { trouble } = await trialOn(AGENTS.codex, MODELS.codex, blocked, { servers: [] })
  expect([trouble, requests]).toEqual([expect.stringContaining('apparmor_restrict_unprivileged_userns=0'), []])
  expect((await trialOn(AGENTS.codex, MODELS.codex, blocked, { servers: [], builtIns: [] })).cutShort).toBeNull()
})

test('api has the tools cached as well as the conversation', async () => {
  const { env, requests } = await vendorsFor(() => ({ text: 'Done.' }))
  await trialOn(AGENTS.api, MODELS.api, env)
  const { tools, messages } = JSON.parse(requests[0].text)
  expect(tools.filter((tool) => tool.cache_control)).toEqual([tools.at(-1)])
  expect(messages[0].content[0].cache_control).toEqual({ type: 'ephemeral' })
})
