import fc from 'fast-check'
import { expect, test } from 'vitest'
import { geometricRatio } from '../../../src/analysis/stats/ratio.ts'

const paired = (a, b) => geometricRatio([{ a, b, paired: true }], 1.05)

test('one pair gives a ratio and no interval', () => {
  expect(paired([300], [100])).toMatchObject({ ratio: expect.closeTo(3), low: null, p: null, verdict: 'undecided' })
})

test('one task with a single pair leaves the whole without an interval', () => {
  const strata = [
    { a: [100, 101, 102], b: [100, 100, 100], paired: true },
    { a: [400], b: [100], paired: true },
  ]
  expect(geometricRatio(strata, 1.05)).toMatchObject({ low: null, verdict: 'undecided', caveat: 'one value' })
})

test('a ratio that never varies gets a verdict from five pairs on', () => {
  const values = [3, 7, 11, 130, 17_000]
  const tripled = values.map((value) => value * 3)
  expect(paired(values, values)).toMatchObject({ ratio: 1, low: 1, high: 1, p: 1, verdict: 'equivalent' })
  expect(paired(tripled, values)).toMatchObject({ p: null, verdict: 'different', caveat: 'no variance' })
  expect(paired(values.slice(1), values.slice(1))).toMatchObject({ ratio: 1, low: null, verdict: 'undecided' })
})

test('no positive amounts give NaN, and swapping the arms inverts the ratio', () => {
  const amount = fc.oneof(fc.integer({ min: 1, max: 3 }), fc.integer({ min: 1, max: 1e7 }))
  const tasks = fc.array(fc.array(fc.tuple(amount, amount), { minLength: 1 }), { minLength: 1, maxLength: 4 })
  const property = fc.property(tasks, fc.boolean(), (pairsByTask, paired) => {
    const side = (pairs, index) => pairs.map((pair) => pair[index])
    const ratioOf = (a, b) =>
      geometricRatio(
        pairsByTask.map((pairs) => ({ a: side(pairs, a), b: side(pairs, b), paired })),
        1.05,
      )
    const [forward, backward] = [ratioOf(0, 1), ratioOf(1, 0)]
    expect(Object.values(forward).filter((value) => typeof value === 'number' && !Number.isFinite(value))).toEqual([])
    expect(forward.ratio * backward.ratio).toBeCloseTo(1, 9)
    expect(forward.verdict).toBe(backward.verdict)
  })
  fc.assert(property, { seed: 1, numRuns: 300 })
})
