import { expect, test } from 'vitest'
import { AGENTS } from '../../../src/agents/registry.ts'
import { findBreaches, providerOf } from '../../../src/engine/gates/provider-rules.ts'

const object = (properties, more = {}) => ({ type: 'object', properties, ...more })
const node = { Node: object({ next: { $ref: '#/$defs/Node' } }) }
/** The start of a PNG, which is all that gives its size. */
function png(width) {
  const head = Buffer.from('89504e470d0a1a0a0000000d49484452000000000000000108060000', 'hex')
  head.writeUInt32BE(width, 16)
  return { mediaType: 'image/png', data: head.toString('base64') }
}

test.each([
  ['schema', object({ a: { type: 'string' } }, { $schema: 'http://json-schema.org/draft-07/schema#' }), {}],
  ['schema', object({ oneOf: { default: { type: 'array', $ref: '#/no' } }, b: { anyOf: [{ type: 'null' }] } }), {}],
  ['schema', object({}, { $defs: node }), {}],
  ['schema', object({ a: { $ref: '#/$defs/Node' } }, { $defs: node }), { google: 'warning' }],
  ['schema', object({ a: { $ref: '#/$defs/Gone' } }), { google: 'warning' }],
  ['schema', object({ 'ids[]': {} }), { anthropic: 'error' }],
  ['schema', object({ a: { type: 'str' } }), { anthropic: 'error' }],
  ['schema', object({ a: { exclusiveMinimum: true } }), { anthropic: 'error' }],
  ['schema', object({}, { required: null }), { anthropic: 'error' }],
  ['schema', object({}, { allOf: [{}] }), { anthropic: 'error', openai: 'warning' }],
  ['schema', object({ a: { anyOf: [{ type: ['array', 'null'] }] } }), { openai: 'warning' }],
  ['schema', { type: 'object' }, { openai: 'warning' }],
  ['name', 'n'.repeat(64), {}],
  ['name', 'n'.repeat(65), { openai: 'warning' }],
  ['name', '1st', { google: 'error' }],
  ['count', 128, {}],
  ['count', 512, { openai: 'warning' }],
  ['count', 513, { openai: 'warning', google: 'error' }],
  ['image', png(8000), {}],
  ['image', png(8001), { anthropic: 'warning' }],
  ['image', { mediaType: 'image/svg+xml', data: '' }, { anthropic: 'error', google: 'error' }],
])('who refuses the %s %j', (part, subject, expected) => {
  const levels = ['anthropic', 'openai', 'google'].flatMap((provider) =>
    findBreaches(provider, part, subject).map(({ level }) => [provider, level]),
  )
  expect(Object.fromEntries(levels)).toEqual(expected)
})

test("the api agent's model decides whose rules apply", () => {
  const providers = [undefined, 'gpt-5.5', 'google/x', 'granite'].map((model) => providerOf(AGENTS.api, model))
  expect(providers).toEqual(['anthropic', 'openai', 'google', undefined])
})
