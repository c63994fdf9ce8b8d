import { expect, test } from 'vitest'
import { Plays } from '../../../src/engine/replay/plays.ts'
import { ValueMap } from '../../../src/engine/replay/value-map.ts'

/** `earlier` are what other plays of today got at the first call. */
function mapFor({ earlier = [], inputs = [], prompts = ['Go.', 'Go.'], masks = [], claimed = [] } = {}) {
  const plays = new Plays()
  for (const text of earlier) plays.add(new Map([['1', text]]), true)
  const calls = inputs.map((input) => ({ server: 'shop', tool: 't', input, result: null }))
  return new ValueMap(
    { at: '2020-05-05T10:00:00Z', prompt: prompts[0], replies: [{ says: [], calls }] },
    { root: '/new/tmp.B/b', prompt: prompts[1], claimed, masks, plays },
  )
}

function isSame(values, old, now, { place = '1', tool = 'add_note' } = {}) {
  const { recorded, replayed } = values.compare(place, tool, old, now)
  return recorded === replayed
}
const send = (values, input, tool = 'delete_note') => values.input({ server: 'shop', tool, input })

test.each([
  ['{"cents":4200}', '{"cents":4300}'],
  ['{"state":"opened"}', '{"state":"closed"}'],
  ['2020-05-05T21:00+09:00', '2020-05-05T03:00-05:00'],
  ['due 2020-05-05', 'due 2020-05-06'],
  ['commit a3f9c2e17b', 'commit 90bd44ce01'],
  ['db at localhost:5432', 'db at localhost:3306'],
  ['{"a":1}', '{"a":1,"b":2}'],
])('%s to %s, in every play, is a change', (old, now) => {
  const compared = mapFor({ earlier: [now, now] }).compare('1', 'get', old, now)
  expect(compared).toEqual({ recorded: old, replayed: now, isOpen: false, mayGoOn: false })
})

test.each([
  ['in 12 ms', 'in 9 ms', 'in 14 ms'],
  ['took 0.25s', 'took 1s', 'took 0.3s'],
  ['"2020-05-05T10:00:01.5Z"', '"2027-01-02T06:01:30.1Z"', '"2027-01-02T06:01:30.9Z"'],
  ['2020-05-05 10:00:01', '2027-01-02 06:01:30', '2027-01-02 06:01:31'],
  ['Tue, 05 May 2020 10:00:01 GMT', 'Sat, 02 Jan 2027 06:01:30 GMT', 'Sat, 02 Jan 2027 06:01:31 GMT'],
  ['5/5/2020, 1:00:01 PM', '1/2/2027, 6:01:30 AM', '1/2/2027, 6:01:31 AM'],
  ['"aB3/xY9+kL2mN8pQr="', '"Zx81kq0LmN3pQr7s"', '"q/0/LmN3pQr7sZx81k=="'],
  ['room brave-otter', 'room calm-heron', 'room shy-mole'],
])('%s is volatile once two plays give %s and %s', (old, first, second) => {
  expect(mapFor().compare('1', 'get', old, first)).toMatchObject({ isOpen: true, mayGoOn: false })
  expect(isSame(mapFor({ earlier: [first] }), old, second)).toBe(true)
})

test.each([
  ['3 rows in 12 ms', '4 rows in 9 ms', '4 rows in 14 ms'],
  ['2020-05-05T10:00:01+09:00', '2027-01-02T06:01:30+02:00', '2027-01-02T06:01:31+02:00'],
  ['{"at":1,"extra":1}', '{"at":2}', '{"at":3}'],
  ['{"at":null}', '{"at":2}', '{"at":3}'],
])('what is volatile in %s hides no change beside it', (old, first, second) => {
  expect(isSame(mapFor({ earlier: [first] }), old, second)).toBe(false)
})

test('an id that later calls use must come back as itself', () => {
  const values = mapFor({ earlier: ['a 11aa22bb33, b 44cc55dd66'], inputs: [{ id: 'a3f9c2e17b' }] })
  expect(isSame(values, 'made a3f9c2e17b', 'made 90bd44ce01', { place: '0' })).toBe(false)
  expect(isSame(values, 'a a3f9c2e17b, b 77aa31fe52', 'a 12ab34cd56, b 65dc43ba21')).toBe(false)
})

test('a play goes on with an id that a call has just made, and not with one that it found', () => {
  const mayGoOn = (tool) => mapFor({ inputs: [{ id: 1 }] }).compare('1', tool, '{"id":1}', '{"id":2}').mayGoOn
  expect(['add_note', 'find_note', 'get_or_create_note'].map(mayGoOn)).toEqual([true, false, false])
})

test.each([
  ['{"id":N}', { note_id: 17, limit: 17, text: 'Buy 17 eggs' }, { note_id: 18, limit: 17, text: 'Buy 17 eggs' }],
  ['Saved note N.', { note: '17' }, { note: '18' }],
  ['Saved as N.', { ids: [17] }, { ids: [18] }],
  ['{"key":"PROJ-N"}', { number: 17 }, { number: 18 }],
  ['{"id":N}', { sql: 'DELETE FROM t WHERE id IN (17)' }, { sql: 'DELETE FROM t WHERE id IN (18)' }],
  [String.raw`"Saved:\nab12cdN"`, { path: 'a/ab12cd17.json' }, { path: 'a/ab12cd18.json' }],
  ['Saved in N ms', { days: 17 }, { days: 17 }],
])('after %s, the arguments %j are carried', (result, input, expected) => {
  const values = mapFor({ earlier: [result.replace('N', '19')] })
  expect(isSame(values, result.replace('N', '17'), result.replace('N', '18'))).toBe(true)
  expect(send(values, input)).toEqual({ input: expected })
})

test.each([
  ['the prompt names it too', { prompts: ['Delete order 17.', 'Delete order 17.'] }, { id: 17 }],
  ['the argument does not say what it is', {}, { target: 17 }],
  ['it is inside a path', {}, { uri: 'notes://item/17' }],
  ['a mask hid it', { masks: [[/"id":\d+/, 'masked']] }, { target: 17 }],
])('an id that has changed is not sent when %s', (_, options, input) => {
  const values = mapFor({ earlier: ['{"id":19}'], ...options })
  expect(isSame(values, '{"id":17}', '{"id":18}')).toBe(true)
  expect(send(values, input, 'delete_order').unmapped).toBe('17')
})

test("ports, sandboxes, folders, today's date and what a mask covers need no second play", () => {
  const today = new Date().toISOString().slice(0, 10)
  const input = {
    url: 'http://127.0.0.1:40001/a',
    size: '40001',
    repo: 'box-one',
    path: '/old dir/tmp.A/a/work/x',
    page: 'page:first',
  }
  const prompts = ['See http://127.0.0.1:40001 and box-one.', 'See http://127.0.0.1:50002 and box-two.']
  const values = mapFor({ inputs: [input], prompts, claimed: ['org/box-two'], masks: [[/page:\w+/, 'masked']] })
  expect(values.prompt.mayGoOn).toBe(true)
  expect(isSame(values, 'On 2020-05-05, box-one has page:first', `On ${today}, box-two has page:second`)).toBe(true)
  expect(send(values, input)).toEqual({
    input: {
      url: 'http://127.0.0.1:50002/a',
      size: '40001',
      repo: 'box-two',
      path: '/new/tmp.B/b/work/x',
      page: 'page:second',
    },
  })
})
