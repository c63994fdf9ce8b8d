import fc from 'fast-check'
import { expect, test } from 'vitest'
import { copyJson, isSameJson, mapStrings, stringsIn } from '../../src/text/json.ts'

const stored = (value) => JSON.parse(JSON.stringify(value))
const json = fc.jsonValue({ maxDepth: 3 }).map(stored)

test('a copy equals its original, and a key named __proto__ stays data', () => {
  fc.assert(
    fc.property(json, (value) => JSON.stringify(copyJson(value)) === JSON.stringify(value)),
    { seed: 1 },
  )
  const copy = mapStrings(JSON.parse('{"__proto__":{"a":"b"}}'), (text) => text.replace('b', 'c'))
  expect(JSON.stringify(copy)).toBe('{"__proto__":{"a":"c"}}')
  expect(JSON.stringify(copyJson(copy))).toBe('{"__proto__":{"a":"c"}}')
  const nested = { a: [{ b: 1 }] }
  expect(copyJson(nested).a[0]).not.toBe(nested.a[0])
  expect(stringsIn([copy, 1, null])).toEqual(['__proto__', 'a', 'c'])
})

test('a value is the same as its stored form, and as no other', () => {
  fc.assert(
    fc.property(json, (value) => isSameJson(stored(value), value)),
    { seed: 1 },
  )
  expect(isSameJson({ a: 0 }, { a: -0, found: undefined })).toBe(true)
  const unlike = [
    [{ a: 1 }, {}],
    [{}, { a: null }],
    [{ a: 1 }, { a: undefined }],
    [[1], [1, 2]],
    [[], {}],
    [{}, new Date(0)],
    [{ a: [{ b: 1 }] }, { a: [{ b: '1' }] }],
    [null, {}],
  ]
  expect(unlike.filter(([a, b]) => isSameJson(a, b))).toEqual([])
})
