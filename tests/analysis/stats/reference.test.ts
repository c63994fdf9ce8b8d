import { describe, expect, test } from 'vitest'
import { fisherExact, mcnemarExact } from '../../../src/analysis/stats/exact-tests.ts'
import { holm } from '../../../src/analysis/stats/holm.ts'
import { clopperPearson, passAtK, passPowerK } from '../../../src/analysis/stats/rate.ts'
import { geometricRatio } from '../../../src/analysis/stats/ratio.ts'
import { describeValues } from '../../../src/system/describe.ts'
import reference from './reference.json' with { type: 'json' }

/** Each number to six significant digits, however small it is. */
function expectClose(found, expected) {
  for (const [key, value] of Object.entries(expected)) {
    if (typeof value !== 'number' || value === 0) expect(found[key], key).toBe(value)
    else expect(found[key] / value, key).toBeCloseTo(1, 6)
  }
}

describe('against SciPy and statsmodels', () => {
  test.each(reference.clopperPearson)('Clopper-Pearson for $k of $n', (expected) => {
    expectClose(clopperPearson(expected.k, expected.n), expected)
  })

  test.each(reference.fisher)('Fisher for $table', ({ table, p }) => {
    const [a, b] = table.map(([yes, no]) => ({ k: yes, n: yes + no }))
    expectClose({ p: fisherExact([{ a, b }]) }, { p })
  })

  test('Fisher over two tasks', () => {
    const tables = [
      { a: { k: 9, n: 10 }, b: { k: 2, n: 4 } },
      { a: { k: 3, n: 4 }, b: { k: 1, n: 10 } },
    ]
    expect(fisherExact(tables)).toBeCloseTo(0.01065967, 8)
  })

  test.each(reference.mcnemarExact)('McNemar for $onlyA against $onlyB', ({ onlyA, onlyB, p }) => {
    expectClose({ p: mcnemarExact(onlyA, onlyB), swapped: mcnemarExact(onlyB, onlyA) }, { p, swapped: p })
  })

  test.each(reference.pairedRatio)('a paired ratio of $ratio is $verdict', ({ a, b, ...expected }) => {
    expectClose(geometricRatio([{ a, b, paired: true }], 1.05), expected)
  })

  test.each(reference.acrossTasks)('a ratio of $ratio across tasks is $verdict', ({ tasks, ...expected }) => {
    const strata = tasks.map((task) => ({ ...task, paired: true }))
    expectClose(geometricRatio(strata, 1.05), expected)
  })

  test('Welch on logs, where unpaired', () => {
    const ratio = geometricRatio([{ a: [130, 150, 128, 141, 160], b: [100, 125, 90], paired: false }], 1.05)
    expectClose(ratio, { p: 0.0684106962, df: 2.78430003, low: 0.95589149, high: 1.93073734, verdict: 'undecided' })
  })

  test('Holm', () => {
    expectClose(holm(reference.holm.p), reference.holm.adjusted)
    expect(holm([0.01, null, 0.6])).toEqual([0.02, null, 0.6])
  })

  test.each(reference.passK)('pass@$k and pass^$k for $passed of $n', ({ n, passed, k, ...expected }) => {
    expectClose({ passAtK: passAtK(n, passed, k), passPowerK: passPowerK(n, passed, k) }, expected)
  })

  test('quantiles, which leave out unknown values', () => {
    const expected = { n: 5, mean: 23, p5: 1.2, p25: 2, median: 4, p75: 8, p95: 81.6 }
    expectClose(describeValues([100, 2, null, 8, 1, 4]), expected)
    expect(describeValues([null])).toMatchObject({ n: 0, mean: null, median: null, p95: null })
  })
})
