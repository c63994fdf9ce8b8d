import { expect, test } from 'vitest'
import { mapStrings, stringsIn } from '../../../src/system/text/json.ts'

test('a key named __proto__ stays data', () => {
  const copy = mapStrings(JSON.parse('{"__proto__":{"a":"b"}}'), (text) => text.replace('b', 'c'))
  expect(JSON.stringify(copy)).toBe('{"__proto__":{"a":"c"}}')
  expect(stringsIn([copy, 1, null])).toEqual(['__proto__', 'a', 'c'])
})
