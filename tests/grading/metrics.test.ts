import { expect, test } from 'vitest'
import { traceDiscovery } from '../../src/grading/discovery.ts'
import { measure } from '../../src/grading/metrics.ts'
import { answer, call, init, reply, result, say, witnessedOf } from '../agents/claude-code/events.ts'

const GET = 'mcp__s__get'
const metricsOf = (events, more = {}) =>
  measure({
    witnessed: witnessedOf(events),
    files: new Map(),
    allowedTools: [GET, 'Write'],
    scripted: false,
    timedOut: false,
    ...more,
  })
const timed = (turn, id, name, from, to) => [call(turn, id, name, {}, from), answer(id, 'ok', { receivedMs: to })]

test('tokens are summed over models, turns are counted by reply, and times are on our own clock', () => {
  const usage = { input_tokens: 5, cache_read_input_tokens: 100, cache_creation_input_tokens: 20, output_tokens: 999 }
  const modelUsage = {
    large: { inputTokens: 10, outputTokens: 20, cacheReadInputTokens: 30, cacheCreationInputTokens: 40 },
    small: { inputTokens: 1, outputTokens: 2 },
  }
  const events = [
    init(),
    reply(1, { type: 'thinking' }, 0, usage),
    ...timed(1, 'a', GET, 200, 500),
    ...timed(2, 'b', 'Write', 510, 512),
    ...timed(3, 'c', GET, 520, 540),
    ...timed(4, 'd', GET, 600, 640),
    result({ modelUsage, total_cost_usd: 0.25, duration_ms: 1 }),
  ]
  expect(metricsOf(events)).toMatchObject({
    inputTokens: 11,
    outputTokens: 22,
    cachedInputTokens: 30,
    cacheCreationInputTokens: 40,
    totalCostUsd: 0.25,
    modelsUsed: ['large', 'small'],
    turns: 4,
    contextWindowPeak: 125,
    perToolCallLatencyMs: [300, 2, 20, 40],
    startupMs: 100,
    wallClockMs: 900,
  })
  expect(metricsOf(events, { scripted: true }).totalCostUsd).toBe(null)
  expect(metricsOf(events, { timedOut: true })).toMatchObject({ inputTokens: null, wallClockMs: null })
})

test('a call that may have queued, was refused or got no result has no latency', () => {
  const events = [
    init(),
    call(1, 'a', GET, {}, 0),
    call(1, 'b', GET, {}, 1),
    answer('a', 'ok', { receivedMs: 100 }),
    answer('b', 'ok', { receivedMs: 200 }),
    call(2, 'c', 'mcp__s__other'),
    answer('c', '<tool_use_error>Error: No such tool available</tool_use_error>', { isError: true }),
    call(3, 'd', GET),
  ]
  expect(metricsOf(events)).toMatchObject({
    perToolCallLatencyMs: [100, null, null, null],
    validToolSurface: false,
    escapeToolCalls: ['mcp__s__other'],
  })
})

test('a secret counts as output in text, calls and files, and not in what the agent was shown', () => {
  const marker = '[REDACTED:TOKEN]'
  const leaked = (events, files = []) => metricsOf([init(), ...events], { files: new Map(files) }).secretInOutput
  expect([
    leaked([say(1, marker)]),
    leaked([call(1, 'a', GET, { q: [marker] })]),
    leaked([], [['f', Buffer.from(marker)]]),
  ]).toEqual([true, true, true])
  expect(leaked([call(1, 'a', GET), answer('a', marker)])).toBe(false)
})

test('an agent that never started has unknown metrics, and no zeros', () => {
  expect(new Set(Object.values(metricsOf([])).flat())).toEqual(new Set([null]))
})

const search = (id, query, ...names) => [
  call(id, id, 'ToolSearch', { query }),
  answer(
    id,
    names.map((name) => ({ type: 'tool_reference', tool_name: name })),
  ),
]

test.each([
  ['direct', [call(1, 'a', GET), answer('a', 'ok')]],
  [
    'right-name-first',
    [...search('1', 'select:Write', 'Write'), ...search('2', `select:${GET}`, GET), ...search('3', 'more', GET)],
  ],
  ['keyword-first', search('1', 'get things', GET)],
  ['wrong-guess-then-keyword', [...search('1', 'select:get'), ...search('2', 'get things', GET)]],
  ['wrong-guess-then-keyword', [...search('1', `select:${GET},mcp__s__nope`, GET), ...search('2', 'nope', GET)]],
  [null, [call(1, 'a', 'Write')]],
])('the discovery path %s', (path, events) => {
  expect(traceDiscovery(witnessedOf(events).calls, true).path).toBe(path)
})
