import { expect, test } from 'vitest'
import { z } from 'zod'
import { gradeTrial } from '../../src/grading/grade.ts'
import { init, result, witnessedOf } from '../agents/claude-code/events.ts'

const grade = (successCheck, text = '') =>
  gradeTrial(
    { successCheck },
    {
      witnessed: witnessedOf(init(), result()),
      files: new Map([['a.json', Buffer.from(text)]]),
      evidence: { requests: [], allowedTools: [], timedOut: false, deferred: false },
      scripted: true,
    },
  ).success

test('the score is the share of checks that hold, and the others are the notes', () => {
  const checks = { a: true, b: undefined, c: { expected: [1], found: [1] }, d: { expected: 1, found: '1' } }
  expect(grade(() => checks)).toMatchObject({ pass: false, score: 0.5, notes: 'Failed: b; d' })
})

test.each([
  ['\uFEFF{"n":1}\r\n', 1],
  ['null', undefined],
  ['{"n":', undefined],
  ['', undefined],
])("an answer file of %j is the agent's pass or failure, never an error", (text, n) => {
  const { checks } = grade(
    ({ files }) => ({
      plain: { expected: 1, found: files.json('a.json')?.n },
      typed: { expected: 1, found: files.json('./a.json', z.object({ n: z.number() }))?.n },
    }),
    text,
  )
  expect(checks.map(({ found }) => found)).toEqual([n, n])
})

test.each([
  [async () => ({ ok: true }), 'no promise'],
  [() => true, 'at least one named check'],
  [() => ({ ok: 'yes' }), 'Make it true, false or { expected, found }'],
  [() => ({ ok: { expected: undefined, found: undefined } }), 'which doing nothing would meet'],
])('%s cannot pass by accident', (successCheck, message) => {
  expect(() => grade(successCheck)).toThrow(message)
})

test('a check keeps its values as JSON holds them, so that a regrade finds no change', () => {
  const { checks } = grade(() => ({
    set: { expected: new Set(['a']), found: new Map([['b', 2n]]) },
    date: { expected: new Date(0), found: new Date(0) },
  }))
  expect(checks).toEqual([
    { name: 'set', pass: false, expected: ['a'], found: [['b', '2']] },
    { name: 'date', pass: true, expected: '1970-01-01T00:00:00.000Z', found: '1970-01-01T00:00:00.000Z' },
  ])
})
