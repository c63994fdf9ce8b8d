import { expect, test } from 'vitest'
import { findArgumentBreaks } from '../../src/profile/arguments.ts'

const object = (properties, more = {}) => ({ type: 'object', properties, ...more })
const [string, number, integer] = ['string', 'number', 'integer'].map((type) => ({ type }))
const viaRef = (definition) => object({ a: { $ref: '#/$defs/A' } }, { $defs: { A: definition } })
const tree = (leaf) => viaRef(object({ leaf, children: { type: 'array', items: { $ref: '#/$defs/A' } } }))
const breaks = (before, after) => findArgumentBreaks(before, after).map(({ kind, message }) => `${kind}: ${message}`)

test.each([
  [
    object({ id: string }, { required: ['id'] }),
    object({ key: string }, { required: ['key'] }),
    /renamed: .* id is gone, and key is new/,
  ],
  [object({ a: string, b: string }), object({ a: string }), /removed: .* b is gone/],
  [object({ a: string }), { type: 'object' }, /removed: .* a is gone/],
  [object({ a: string }), object({ a: number }), /retyped: .* a was string, and is now number/],
  [object({ a: number }), object({ a: integer }), /retyped/],
  [
    object({ a: { anyOf: [string, { type: 'null' }] } }),
    object({ a: string }),
    /was string or null, and is now string/,
  ],
  [object({}), object({ a: string }, { required: ['a'] }), /required: .* a is now required/],
  [object({ a: { enum: ['x', 'y'] } }), object({ a: { enum: ['x'] } }), /narrowed: .* no longer takes "y"/],
  [object({ a: string }), object({ a: { ...string, enum: ['x'] } }), /narrowed/],
  [
    object({ a: { type: 'array', items: object({ b: string }) } }),
    object({ a: { type: 'array', items: object({ b: number }) } }),
    /a\[\]\.b was/,
  ],
  [viaRef(object({ b: string })), viaRef(object({ b: string }, { required: ['b'] })), /a\.b is now required/],
])('a break is found: %j to %j', (before, after, pattern) => {
  expect(breaks(before, after)).toEqual([expect.stringMatching(pattern)])
})

test.each([
  [object({ a: string }, { required: ['a'] }), object({ a: { ...string, description: 'New.' }, b: string })],
  [object({ a: integer }), object({ a: number })],
  [object({ a: string }), object({ a: { anyOf: [string, { type: 'null' }] } })],
  [object({ a: { type: ['string', 'null'] } }), object({ a: { anyOf: [{ type: 'null' }, string] } })],
  [object({ a: { enum: ['x'] } }), object({ a: { ...string, enum: ['y', 'x'] } })],
  [object({ a: object({ b: string }) }), viaRef({ allOf: [object({ b: string })] })],
  [object({}), object({ a: object({ b: string }, { required: ['b'] }) })],
  [
    object({ a: string }, { required: ['a'] }),
    object({ a: string, b: string }, { oneOf: [{ required: ['a'] }, { required: ['b'] }] }),
  ],
  [tree(string), tree(string)],
])('no call breaks: %j to %j', (before, after) => {
  expect(breaks(before, after)).toEqual([])
})

test('a schema that refers to itself is compared to an end', () => {
  expect(breaks(tree(string), tree(number))).toEqual([expect.stringContaining('a.leaf was string')])
})
