import { expect, test } from 'vitest'
import { ValueMap } from '../../../src/engine/replay/value-map.ts'

function carrierFor({ inputs = [], facts = '', prompts = ['Go.', 'Go.'], masks = [], claimed = [] } = {}) {
  const calls = inputs.map((input) => ({ server: 'shop', tool: 't', input, result: null }))
  return new ValueMap(
    { at: '2020-05-05T10:00:00Z', prompt: prompts[0], facts, replies: [{ says: [], calls }] },
    { root: '/new/tmp.B/b', prompt: prompts[1], claimed, masks },
  )
}
const isSame = (values, old, now) => new Set(values.compare(old, now)).size === 1

test.each([
  ['{"cents":4200}', '{"cents":4300}'],
  ['{"cents":1234567}', '{"cents":7654321}'],
  ['{"state":"opened"}', '{"state":"closed"}'],
  ['{"sku":"SKU-12345"}', '{"sku":"SKU-12346"}'],
  ['{"id":17}', '{"id":18}'],
  ['iphone15plus', 'iphone12mini'],
  ['SKU12345XS', 'SKU99999XL'],
  ['{"due":"2026-03-01T09:00:00Z"}', '{"due":"1970-01-01T00:00:00Z"}'],
  ['{"made":"2020-05-05T10:00:01Z"}', '{"made":"1970-01-01T00:00:00Z"}'],
  ['db at localhost:5432', 'db at localhost:3306'],
  ['{"a":1}', '{"a":1,"b":2}'],
  ['a3f9c2e17b and a3f9c2e17b', '90bd44ce01 and 77aa31fe52'],
])('%s and %s differ', (old, now) => {
  expect(isSame(carrierFor(), old, now)).toBe(false)
})

test('a value that the set-up made is never taken for a generated id', () => {
  expect(
    [carrierFor(), carrierFor({ facts: '["a3f9c2e17b"]' })].map((values) => isSame(values, 'a3f9c2e17b', '90bd44ce01')),
  ).toEqual([true, false])
})

test('a short id is carried only where an id stands', () => {
  const values = carrierFor({ inputs: [{ order_id: 17, count: 17 }] })
  expect(isSame(values, '{"id":17,"count":17}', '{"id":18,"count":17}')).toBe(true)
  expect(values.input({ order_id: 17, count: 17 })).toEqual({ order_id: 18, count: 17 })
  expect(isSame(values, '{"id":17,"count":17}', '{"id":18,"count":18}')).toBe(false)
})

test('ports, sandboxes, folders and what a mask covers are carried into later calls', () => {
  const input = {
    url: 'http://127.0.0.1:40001/a',
    size: '40001',
    repo: 'box-one',
    path: '/old dir/tmp.A/a/work/x',
    page: 'page:first',
  }
  const prompts = ['See http://127.0.0.1:40001 and box-one.', 'See http://127.0.0.1:50002 and box-two.']
  const values = carrierFor({ inputs: [input], prompts, claimed: ['org/box-two'], masks: [[/page:\w+/, 'masked']] })
  expect(isSame(values, 'Next is page:first', 'Next is page:second')).toBe(true)
  expect(values.input(input)).toEqual({
    url: 'http://127.0.0.1:50002/a',
    size: '40001',
    repo: 'box-two',
    path: '/new/tmp.B/b/work/x',
    page: 'page:second',
  })
})

test('the time of the trial is carried in each usual spelling, and a fixed date on that day is left alone', () => {
  const spell = (date) =>
    JSON.stringify([
      date,
      date.getTime(),
      Math.round(date / 1000),
      date.toUTCString(),
      date.toISOString().slice(0, 10),
      '2020-05-05',
    ])
  expect(isSame(carrierFor(), spell(new Date('2020-05-05T10:00:03Z')), spell(new Date()))).toBe(true)
})
