import fc from 'fast-check'
import { expect, test } from 'vitest'
import { OutputReader } from '../../../src/agents/output.ts'
import { findCutShort } from '../../../src/grading/cause.ts'
import { answer, call, init, result, say, witnessedOf } from './events.ts'

const EVENTS = [
  init(['Write']),
  say(1, 'héllo 😀\u2028\n'),
  call(1, 'a', 'mcp__s__get', { q: '日本' }),
  { type: 'novel' },
  answer('a', [{ type: 'text', text: 'é' }]),
  result(),
]
const BYTES = Buffer.from(EVENTS.map((event) => `${JSON.stringify(event)}\n`).join(''))

function read(bytes, cuts = []) {
  const reader = new OutputReader()
  const edges = [0, ...cuts.toSorted((a, b) => a - b), bytes.length]
  const lines = edges.slice(1).flatMap((edge, index) => reader.push(bytes.subarray(edges[index], edge), 5))
  return witnessedOf(lines, reader.end())
}

const cutShort = (witnessed, timedOut = false) =>
  findCutShort(witnessed, { timedOut, timeoutS: 8, thrown: null, needsEnd: true })

test('any chunking gives the same transcript', () => {
  const whole = read(BYTES)
  expect(whole.steps).toMatchObject([{ text: 'héllo 😀\u2028\n' }, { input: { q: '日本' }, result: { text: 'é' } }])
  fc.assert(
    fc.property(
      fc.array(fc.nat(BYTES.length), { maxLength: 60 }),
      (cuts) => void expect(read(BYTES, cuts)).toEqual(whole),
    ),
    { seed: 1 },
  )
})

test('any truncation gives a beginning of it, and is no result', () => {
  const whole = read(BYTES).steps.map(({ kind }) => kind)
  for (let length = 0; length < BYTES.length - 1; length++) {
    const witnessed = read(BYTES.subarray(0, length))
    expect(witnessed.steps.map(({ kind }) => kind)).toEqual(whole.slice(0, witnessed.steps.length))
    expect(cutShort(witnessed).cause).toBe('harness')
  }
})

test('garbage between events changes nothing else', () => {
  const garbage = fc.oneof(
    fc.uint8Array().map(Buffer.from),
    fc.json().map((text) => Buffer.from(text)),
  )
  fc.assert(
    fc.property(garbage, (bytes) => {
      expect({ ...read(Buffer.concat([bytes, Buffer.from('\n'), BYTES])), unreadableLines: 0 }).toEqual(read(BYTES))
    }),
    { seed: 1 },
  )
})

test.each([
  [{ api_error_status: 529, result: 'Overloaded' }, undefined],
  [{ api_error_status: 429, result: 'Rate limited' }, undefined],
  [{ api_error_status: 401, result: 'Invalid API key' }, 'refused the credentials'],
  [{ result: 'Not logged in · Please run /login' }, 'refused the credentials'],
  [{ api_error_status: 400, result: 'Credit balance is too low' }, 'quota is spent'],
])("the API error %j is the provider's, though its subtype is success", (fields, fatal) => {
  const witnessed = witnessedOf(init(), result({ is_error: true, ...fields }))
  expect(cutShort(witnessed)).toEqual({ cause: 'provider', reason: expect.stringContaining(fields.result) })
  expect(witnessed.end.fatal).toEqual(fatal && expect.stringContaining(fatal))
})

test("a timeout is the agent's only when it was at work", () => {
  const retry = { type: 'system', subtype: 'api_retry', error_status: 429 }
  const causeOf = (...lines) => cutShort(witnessedOf(lines), true).cause
  expect([causeOf(init(), retry, say(1, 'Hm.')), causeOf(init(), say(1, 'Hm.'), retry), causeOf()]).toEqual([
    'agent',
    'provider',
    'harness',
  ])
})
