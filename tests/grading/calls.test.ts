import { expect, test } from 'vitest'
import { conform } from '../../src/grading/arguments.ts'
import { checkCalls, gives, standardChecks } from '../../src/grading/expected.ts'

const call = (tool, input = {}, fields = {}) => ({
  tool,
  input,
  server: 's',
  underTest: true,
  result: { text: 'ok', isError: false },
  ...fields,
})
const returning = (text, isError = false) => ({ result: { text, isError } })
const passes = (expected, toolCalls) =>
  Object.values(standardChecks({ messages: [], toolCalls }, expected)).every(
    ({ expected, found }) => expected === found,
  )

test('calls must come in order, with at least their arguments, and give what they should', () => {
  const expected = {
    calls: [{ tool: 'a', input: { id: 7 }, returns: { cents: 42 } }, { tool: 'b' }],
    never: ['x'],
    maxCalls: 3,
  }
  const [a, b] = [call('a', { id: 7, more: 1 }, returning('{"cents":42,"id":7}')), call('b')]
  const runs = [
    [a, call('c'), b],
    [b, a],
    [call('a', { id: 8 }), b],
    [call('a', { id: 7 }, returning('{"cents":1}')), b],
    [a, call('b', {}, returning('no', true))],
    [a, b, call('x')],
    [a, b, call('b'), call('b')],
  ]
  expect(runs.map((calls) => passes(expected, calls))).toEqual([true, false, false, false, false, false, false])
  expect(checkCalls({ toolCalls: runs[2] }, expected)['call 1, to a, goes as expected']).toEqual({
    expected: { id: 7 },
    found: { id: 8 },
  })
})

test('calls of one reply may come in any order, and with anyOrder all may', () => {
  const get = (id, turn) => call('get', { id }, { turn })
  const calls = [{ tool: 'get' }, { tool: 'get', input: { id: 'a' } }]
  const runs = [[get('a', 1), get('b', 1)], [get('a', 1), get('b', 2)], [get('a', 1)]]
  expect(runs.map((made) => passes({ calls }, made))).toEqual([true, false, false])
  expect(runs.map((made) => passes({ calls, anyOrder: true }, made))).toEqual([true, true, false])
})

test('a failed check tells namesakes apart, by their server or their arguments', () => {
  const lastOf = (calls, toolCalls) => Object.values(checkCalls({ toolCalls }, { calls })).at(-1)
  expect(lastOf([{ tool: 'list', server: 'one' }], [call('get'), call('list', {}, { server: 'two' })])).toEqual({
    expected: 'a call to one/list',
    found: 'calls to get, two/list',
  })
  const [a, b] = ['a', 'b'].map((id) => call('get', { id }))
  expect(lastOf([a, b], [b, a])).toEqual({
    expected: 'a call to get {"id":"b"} after call 1',
    found: 'calls to get {"id":"b"}, get {"id":"a"}',
  })
})

test.each([
  [{ type: 'string' }, 7, '7', [7, '07', '70']],
  [{ type: 'integer' }, '7', 7, ['7', 8]],
  [{ type: 'number' }, '1.50', 1.5, ['1.50']],
  [{ type: 'string' }, true, 'true', [true]],
  [{ $ref: '#/%24defs/id' }, 7, '7', [7]],
  [{ anyOf: [{ $ref: '#/$defs/id' }, { type: 'null' }] }, 7, '7', [7, null]],
  [{ type: 'array', items: { type: 'string' } }, [7], ['7'], [[7], ['7', '8']]],
  [{ enum: ['1', '2'] }, 1, '1', ['2']],
  [{ type: 'integer' }, '1234567890123456789', '1234567890123456789', [Number('1234567890123456789')]],
  [{}, '007', '007', [7]],
])('to the schema %j, %j is sent and expected as %j', (id, written, sent, wrong) => {
  const inputSchema = { properties: { id }, $defs: { id: { type: 'string', allOf: [{ $ref: '#/$defs/id' }] } } }
  expect(conform({ id: written }, inputSchema)).toEqual({ id: sent })
  const grade = (value) =>
    passes({ calls: [{ tool: 'a', input: { id: written } }] }, [call('a', { id: value }, { inputSchema })])
  expect([sent, ...wrong].map(grade)).toEqual([true, ...wrong.map(() => false)])
})

test('where the schema takes both types either will do, and an argument that is left out has its default', () => {
  const inputSchema = { properties: { id: { type: ['string', 'number'] }, limit: { type: 'integer', default: 10 } } }
  const grade = (input) => passes({ calls: [{ tool: 'a', input }] }, [call('a', { id: '7' }, { inputSchema })])
  expect([{ id: 7, limit: 10 }, { limit: 5 }].map(grade)).toEqual([true, false])
})

test.each([
  ['Error: no order 9', false],
  ['❌ Error fetching order 9: not found', false],
  ['ValueError: bad id', false],
  ['Failed to find order 9', false],
  ['{"error":"no order 9"}', false],
  ['{"success":false}', false],
  ['{"result":"Error: no order 9"}', false],
  ['{"error":null,"cents":42}', true],
  ['{"title":"Error: the printer jams","id":9}', true],
  ['Error rate: 2%', true],
  ['Errors: 0', true],
  ['', true],
])('with no "returns", the result %j is a success: %s', (text, isSuccess) => {
  expect(gives({}, returning(text))).toBe(isSuccess)
})

test('a result that only reads as an error can be asked for', () => {
  expect(gives({ returns: 'no order 9' }, returning('Error: no order 9'))).toBe(true)
})

test.each([
  ['Write', null, 'Write', {}, false],
  ['Write', null, 'write_file', {}, false],
  ['Write', null, 'apply_patch', { changes: [{ kind: 'add' }] }, false],
  ['Edit', null, 'apply_patch', { changes: [{ kind: 'add' }] }, true],
  ['Edit', null, 'apply_patch', { changes: [{ kind: 'update' }] }, false],
  ['Write', 'files', 'write_file', {}, true],
  ['write_file', null, 'write_file', {}, true],
])('never %s, after a call to %s/%s with %j, passes: %s', (name, server, tool, input, isMet) => {
  expect(passes({ never: [name] }, [call(tool, input, { server })])).toBe(isMet)
})
