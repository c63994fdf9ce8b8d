import fc from 'fast-check'
import { expect, test } from 'vitest'
import { checkEnding, findLastingFailure } from '../../../src/agents/claude-code/health.ts'
import { parseTranscript } from '../../../src/agents/claude-code/parser.ts'
import { StreamReader } from '../../../src/agents/claude-code/stream.ts'
import { answer, call, init, result, say, transcriptOf } from './events.ts'

const EVENTS = [
  init(['Write']),
  say(1, 'héllo 😀\n'),
  call(1, 'a', 'mcp__s__get', { q: '日本' }),
  { type: 'novel' },
  answer('a', [{ type: 'text', text: 'é' }]),
  result(),
]
const BYTES = Buffer.from(EVENTS.map((event) => `${JSON.stringify(event)}\n`).join(''))
const EXIT = { code: 0, signal: null, error: null, stderr: '' }

function read(bytes, cuts = []) {
  const stored = []
  const reader = new StreamReader((event) => stored[stored.push(event) - 1])
  const edges = [0, ...cuts.toSorted((a, b) => a - b), bytes.length]
  for (const [index, edge] of edges.slice(1).entries()) reader.push(bytes.subarray(edges[index], edge), 5)
  reader.end()
  return { transcript: reader.transcript, stored }
}

test('any chunking gives the same transcript', () => {
  const whole = read(BYTES)
  expect(whole.transcript.steps).toMatchObject([
    { text: 'héllo 😀\n' },
    { input: { q: '日本' }, result: { text: 'é' } },
  ])
  fc.assert(
    fc.property(
      fc.array(fc.nat(BYTES.length), { maxLength: 60 }),
      (cuts) => void expect(read(BYTES, cuts)).toEqual(whole),
    ),
    { seed: 1 },
  )
})

test('any truncation gives a beginning of it, with no result, and reads back the same', () => {
  const whole = read(BYTES).transcript.steps.map(({ kind }) => kind)
  for (let length = 0; length < BYTES.length - 1; length++) {
    const { transcript, stored } = read(BYTES.subarray(0, length))
    expect(transcript.steps.map(({ kind }) => kind)).toEqual(whole.slice(0, transcript.steps.length))
    expect(checkEnding(transcript, EXIT, false)).toContain('no result')
    expect(parseTranscript(stored.map((event) => JSON.stringify(event)).join('\n'))).toEqual(transcript)
  }
})

test('garbage between events changes nothing else', () => {
  const garbage = fc.oneof(
    fc.uint8Array().map(Buffer.from),
    fc.json().map((text) => Buffer.from(text)),
  )
  fc.assert(
    fc.property(garbage, (bytes) => {
      const { transcript } = read(Buffer.concat([bytes, Buffer.from('\n'), BYTES]))
      expect({ ...transcript, unreadableLines: 0 }).toEqual(read(BYTES).transcript)
    }),
    { seed: 1 },
  )
})

test.each([
  [{ api_error_status: 529, result: 'Overloaded' }, null],
  [{ api_error_status: 429, result: 'Rate limited' }, null],
  [{ api_error_status: 401, result: 'Invalid API key' }, 'refused the credentials'],
  [{ result: 'Not logged in · Please run /login' }, 'refused the credentials'],
  [{ api_error_status: 400, result: 'Credit balance is too low' }, 'quota is spent'],
])('the API error %j is a fault, though its subtype is success', (fields, lasting) => {
  const transcript = transcriptOf(init(), result({ is_error: true, ...fields }))
  expect(checkEnding(transcript, EXIT, false)).toContain(fields.result)
  expect(findLastingFailure(transcript)).toEqual(lasting && expect.stringContaining(lasting))
})

test("a timeout is the agent's only when it was at work", () => {
  const retry = { type: 'system', subtype: 'api_retry', error_status: 429 }
  expect(checkEnding(transcriptOf(init(), retry, say(1, 'Hm.')), EXIT, true)).toBe(null)
  expect(checkEnding(transcriptOf(init(), say(1, 'Hm.'), retry), EXIT, true)).toContain('retrying')
  expect(checkEnding(transcriptOf(), EXIT, true)).toContain('before the CLI had started')
})
