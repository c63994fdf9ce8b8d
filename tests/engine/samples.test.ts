import { randomUUID } from 'node:crypto'
import { expect, test } from 'vitest'
import { hasChanged } from '../../src/engine/sharing/samples.ts'

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index))
const today = new Date().toISOString().slice(0, 10)

test.each([
  ['an added row', () => '[]', () => '[{"id":1}]'],
  ['a removed row', () => '["a","b"]', () => '["a"]'],
  ['a new status', () => 'Order 7 is open', () => 'Order 7 is paid'],
  ['a count', () => '{"n":3}', () => '{"n":4}'],
  ['a date that is not today', () => 'Due 2001-02-03', () => 'Due 2001-02-04'],
  ['a row beside a fresh id', () => `${randomUUID()} a`, () => `${randomUUID()} a b`],
])('%s is a change', (_, earlier, later) => {
  expect(hasChanged(times(2, earlier), times(3, later))).toBe(true)
})

test.each([
  ['a fresh id', () => `id ${randomUUID()}`, () => `id ${randomUUID()}`],
  ['a clock in minutes', () => `At ${today}T09:41`, () => `At ${today}T09:43`],
  ['a clock in seconds', () => 'up: 1', (index) => `up: ${20 + index}`],
  ['an epoch', () => '{"at":1798870000}', () => '{"at":1798870090}'],
  ['an age', () => 'Edited 3 minutes ago', () => 'Edited 5 minutes ago'],
  ['another order', () => 'a b c', () => 'c a b'],
])('%s is none', (_, earlier, later) => {
  expect(hasChanged(times(2, earlier), times(3, later))).toBe(false)
})

test("the experiment's masks hide what they match", () => {
  expect(hasChanged(['quota 90', 'quota 90'], ['quota 80'], [/quota \d+/])).toBe(false)
})
