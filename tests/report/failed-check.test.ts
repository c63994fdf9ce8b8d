import fc from 'fast-check'
import { expect, test } from 'vitest'
import { describeFailure, describeFailures } from '../../src/report/failed-check.ts'

const describe = (expected, found) => describeFailure({ name: 'c', pass: false, expected, found })
const rows = Array.from({ length: 60 }, (_, id) => ({ id, title: `Row ${id}` }))

test('short values are shown whole, with their spaces', () => {
  expect(describe(['a  b', 1], ['a b', 1])).toBe('✗ c: expected ["a  b",1], found ["a b",1]')
  expect(describe(undefined, undefined)).toBe('✗ c')
})

test('long values are shown where they first differ', () => {
  expect(describe({ rows }, { rows: rows.with(55, { title: 'Other', id: 55 }) })).toBe(
    '✗ c, at .rows[55]: expected {"id":55,"title":"Row 55"}, found {"title":"Other","id":55}',
  )
  expect(describe(rows, rows.slice(0, -1))).toBe('✗ c, at [59]: expected {"id":59,"title":"Row 59"}, found nothing')
  const [start, lead] = ['x'.repeat(500), 'x'.repeat(40)]
  expect(describe(`${start}a`, `${start}b`)).toBe(`✗ c: expected "…${lead}a", found "…${lead}b"`)
})

test('no change to a long list reads as no change', () => {
  const words = fc.array(fc.stringMatching(/^[a-z ]{0,200}$/), { minLength: 1, maxLength: 40, size: 'max' })
  fc.assert(
    fc.property(words, fc.nat(), (list, at) => {
      const changed = list.with(at % list.length, `${list[at % list.length]} `)
      const [, expected, found] = /: expected (.*), found (.*)$/.exec(describe(list, changed))
      expect(found).not.toBe(expected)
    }),
    { seed: 8 },
  )
})

test('a bundled check is shown as what happened, and a limit on steps is not called a budget', () => {
  const failedChecks = [
    { name: 'the answer is right', expected: '42', found: '7' },
    { name: "the agent finished within the trial's budget" },
  ]
  expect(describeFailures({ failedChecks })).toEqual([
    '✗ The answer is wrong: expected "42", found "7"',
    '✗ The agent reached a limit on its spending or its steps',
  ])
})
