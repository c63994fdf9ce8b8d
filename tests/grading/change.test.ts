import { expect, test } from 'vitest'
import { describeChange } from '../../src/grading/change.ts'

test.each([
  [1, 1 / 6, '1 → 0.166667'],
  [0.00004, 0.5, '0.00004 → 0.5'],
  [1_234_567, 2, '1234567 → 2'],
  [0.12345671, 0.12345672, '0.12345671 → 0.12345672'],
])('a change from %d to %d is shortened, but never to zero or to no change', (before, after, text) => {
  expect(describeChange({ field: 'f', before, after }, '→')).toBe(`f ${text}`)
})
