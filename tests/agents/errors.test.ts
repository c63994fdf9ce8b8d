import { expect, test } from 'vitest'
import { ApiFailure, endOn, withRetries } from '../../src/agents/dialects/failures.ts'
import { otherModels } from '../../src/core/model-names.ts'

/** The wait before the next try, or undefined if there is none. */
async function waitAfter(failure) {
  const { value, done } = await withRetries(async () => failure, new AbortController().signal).next()
  return done ? undefined : value.waitMs
}

test.each([
  [null, '{"code":"cyber_policy"}', 'agent'],
  [400, '{"code":"bio_policy"}', 'agent'],
  [403, '{"code":"misalignment_policy_violation"}', 'agent'],
  [400, 'Output blocked by content filtering policy', 'agent'],
  [400, 'Unsupported MIME type: image/svg+xml', 'agent'],
  [413, '<html>Too large</html>', 'agent'],
  [400, 'You have reached your specified API usage limits.', 'stop'],
  [429, '{"details":{"error_code":"enforced_spend_limit_reached"}}', 'stop'],
  [429, '{"code":"project_spend_limit_exceeded"}', 'stop'],
  [429, '{"quotaId":"GenerateRequestsPerDayPerProjectPerModel-FreeTier"}', 'stop'],
  [400, 'API key not valid.', 'stop'],
  [429, '{"quotaId":"GenerateRequestsPerMinutePerProjectPerModel"}', 'retry'],
  [429, 'Quota exceeded for the input token count per minute', 'retry'],
  [529, 'Overloaded', 'retry'],
  [null, 'other side closed', 'retry'],
  [418, 'The moon is in the wrong phase.', 'provider'],
])('HTTP %s with %s: %s', async (status, text, expected) => {
  const failure = new ApiFailure(status, text)
  const end = endOn(failure, 'KEY')
  const found = { agent: end.outcome === 'model-failed', stop: !!end.fatal, retry: !!(await waitAfter(failure)) }
  expect(found).toEqual({ agent: expected === 'agent', stop: expected === 'stop', retry: expected === 'retry' })
  expect(end.text).toContain(text)
})

test.each([
  ['tools.1.custom.input_schema: JSON schema is invalid', [{ name: 'a' }, { name: 'route' }]],
  ["Invalid schema for function 'route': array schema missing items", []],
  ["Invalid 'tools[0].function.name': string too long", [{ function: { name: 'route' } }]],
  ["Invalid 'tools[0].tools[1].name': too long", [{ name: 'space', tools: [{ name: 'a' }, { name: 'route' }] }]],
  [
    'GenerateContentRequest.tools[0].function_declarations[1].parameters.properties[stop].items: missing field',
    [{ functionDeclarations: [{ name: 'a' }, { name: 'route' }] }],
  ],
])('"%s" names the tool', (text, tools) => {
  expect(endOn(new ApiFailure(400, text, { request: { tools } }), 'KEY').fatal).toContain('the tool route,')
})

test.each([
  [{}, 'Please try again in 14.036s.', 14_036],
  [{}, 'Please try again in 20ms.', 20],
  [{}, 'Please try again in 1m30s.', 60_000],
  [{}, '{"retryDelay": "7s"}', 7000],
  [{ 'retry-after': '16' }, '', 16_000],
  [{ 'retry-after': '1', 'retry-after-ms': '250' }, '', 250],
  [{ 'retry-after': 'Wed, 21 Oct 2015 07:28:00 GMT' }, '', 0],
  [{}, 'Try again in a moment.', 500],
])('%j and "%s" ask for a wait of %i ms', async (headers, text, ms) => {
  expect(await waitAfter(new ApiFailure(429, text, { headers: new Headers(headers) }))).toBe(ms)
})

test.each([
  ['sonnet', 'claude-sonnet-4-6', false],
  ['anthropic/claude-haiku-4-5', 'claude-haiku-4-5-20251001', false],
  ['claude-sonnet-4-6[1m]', 'claude-sonnet-4-6', false],
  ['us.anthropic.claude-haiku-4-5-20251001-v1:0', 'claude-haiku-4-5-20251001', false],
  ['gpt-5', 'gpt-5-2025-08-07', false],
  ['gemini-2.0-flash', 'gemini-2.0-flash-001', false],
  ['gemini-flash-latest', 'gemini-2.5-flash', false],
  ['opus', 'claude-sonnet-4-6', true],
  ['claude-opus-5', 'claude-opus-5-5', true],
  ['gpt-5', 'gpt-5-mini', true],
  ['gemini-2.5-pro', 'gemini-2.5-flash', true],
  ['gemini-2.5-flash', 'gemini-2.5-flash-lite', true],
])('asked for %s, is %s another model? %s', (asked, answered, isOther) => {
  expect(otherModels(asked, [answered])).toEqual(isOther ? [answered] : [])
})
