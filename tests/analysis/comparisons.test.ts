import { describe, expect, test } from 'vitest'
import { basisOf } from '../../src/analysis/wording.ts'
import { writeReport } from '../../src/report/write.ts'
import { comparisonOf, recordOf, runFolder, save } from '../report/run-folder.ts'
import reference from './stats/reference.json' with { type: 'json' }

const report = (options) => writeReport(runFolder(options))

describe('amounts', () => {
  test('the headline weighs tasks equally, pairs by seed and is a ÷ b in the order of the definition', async () => {
    const { tasks, ratio, low, high, p } = reference.acrossTasks[1]
    const summary = await report({
      arms: ['baseline', 'zebra', 'aardvark'],
      tasks: { 0: {}, 1: {}, 2: {} },
      trial: ({ arm, task, n }) => {
        const tokens = tasks[task][arm === 'zebra' ? 'a' : 'b'][n - 1]
        return tokens ? { tokens, pass: arm !== 'baseline' } : null
      },
    })
    const close = (value) => expect.closeTo(value, 6)
    expect(comparisonOf(summary, 'totalTokens')).toMatchObject({
      ...{ a: 'zebra', b: 'aardvark', pairs: 14, verdict: 'undecided', lost: { a: 0, b: 0, both: 4 } },
      ...{ ratio: close(ratio), low: close(low), high: close(high), p: close(p) },
      ratioOfMeans: close((100.5 + 141.8 + 110) / (100.5 + 106.8 + 305 / 3)),
    })
    const { p: alone } = reference.pairedRatio[1]
    expect(comparisonOf(summary, 'totalTokens', '1').pHolm / alone).toBeCloseTo(3)
    expect(summary.comparisons.some(({ a, b }) => a === 'baseline' || b === 'baseline')).toBe(false)
  })

  test('the unit is the trial: many calls in one trial weigh as one', async () => {
    const summary = await report({
      n: 2,
      trial: ({ arm, n }) => ({ calls: arm === 'remote' ? [10] : n === 1 ? Array(99).fill(40) : [10, null] }),
    })
    expect(comparisonOf(summary, 'mcpLatencyMs')).toMatchObject({ pairs: 2, ratio: expect.closeTo(2) })
    expect(summary.cells[0].mcpLatencyMs).toMatchObject({ n: 100, mean: 39.7, median: 40 })
  })

  test('arms and tiers are averaged over the tasks that both arms ran, each weighing the same', async () => {
    const tokens = { cheap: 100, dear: 900, localOnly: 1e6, hard: 2000 }
    const summary = await report({
      tasks: { cheap: {}, dear: {}, localOnly: { only: ['local'] }, hard: { tier: 2 } },
      trial: ({ task, n }) => (task === 'dear' && n > 2 ? null : { tokens: tokens[task], pass: task !== 'dear' }),
    })
    expect(summary.arms.map(({ means }) => means.totalTokens)).toEqual([1000, 1000])
    expect(summary.tiers.map(({ tasks }) => tasks)).toEqual([['cheap', 'dear'], ['hard']])
    expect(comparisonOf(summary.tiers[0], 'totalTokens').means).toEqual({ a: 500, b: 500 })
    expect(comparisonOf(summary.tiers[0], 'passRate').means).toEqual({ a: 0.5, b: 0.5 })
  })
})

describe('rates', () => {
  test('pairs are pooled over tasks, and too few are said to be too few', async () => {
    const summary = await report({ n: 3, tasks: { one: {}, two: {} }, trial: ({ arm }) => ({ pass: arm === 'local' }) })
    const across = { pairs: 6, p: expect.closeTo(0.03125, 6), verdict: 'different', difference: 1, reason: null }
    expect(comparisonOf(summary, 'passRate')).toMatchObject(across)
    expect(summary.warnings).toEqual([expect.stringContaining('remote failed more often than local')])
    const reason = expect.stringContaining('too small to detect')
    expect(comparisonOf(summary, 'passRate', 'one')).toMatchObject({ verdict: 'undecided', reason })
  })

  test('equal rates are undecided, never equivalent', async () => {
    expect(comparisonOf(await report({ n: 40 }), 'passRate')).toMatchObject({ verdict: 'undecided', p: 1 })
  })

  test('an off-surface trial fails, an error counts apart, and a timeout has no usage', async () => {
    const trials = [
      { metrics: { validToolSurface: false } },
      { error: 'setup threw', tokens: 9e6 },
      null,
      { pass: false, timedOut: true, tokens: null, metrics: { wallClockMs: 240_000 } },
    ]
    const summary = await report({ trial: ({ n }) => trials[n - 1] })
    expect(summary.cells[0]).toMatchObject({
      ...{ planned: 6, n: 4, errors: 1, missing: 1, offSurface: 1, timedOut: 1, compliance: null },
      passRate: { k: 2, n: 4 },
      totalTokens: { n: 3, mean: 1000 },
      wallClockMs: { n: 3, mean: 2000 },
    })
    expect(summary).toMatchObject({ errors: 2, missing: 2 })
    expect(basisOf(comparisonOf(summary, 'passRate'))).toBe(
      '4 pairs (lost: 2 on both; tried a tool not allowed: 1 on local, 1 on remote)',
    )
  })

  test('arms that met different worlds are compared unpaired', async () => {
    const summary = await report({ n: 5, trial: ({ arm, n }) => ({ seed: `${arm}${n}`, pass: arm === 'remote' }) })
    const fisher = { paired: false, pairs: 0, p: expect.closeTo(0.0079365, 6), verdict: 'different', difference: -1 }
    expect(comparisonOf(summary, 'passRate')).toMatchObject(fisher)
  })

  test('first attempts decide reliability, and every attempt costs money', async () => {
    const store = runFolder({
      trial: ({ arm, n }) => arm === 'remote' && n === 6 && { metrics: { transportFailures: 2 } },
    })
    for (const [attempt, trialN] of [1, 2, 3, 4, 5].map((n) => [1, n]).concat([[2, 1]])) {
      save(
        store.within(`attempts/${attempt}`),
        recordOf({ arm: 'remote', taskId: 'order', trialN }, { error: 'reset' }),
      )
    }
    const { reliability, arms, errors } = await writeReport(store)
    const remote = { firstAttemptFailures: { k: 6, n: 6 }, firstAttemptErrors: 5, transportFailures: 2, retries: 6 }
    expect(reliability).toMatchObject({
      arms: [{ firstAttemptFailures: { k: 0, n: 6 } }, remote],
      comparisons: [{ verdict: 'different', difference: -1 }],
    })
    expect(arms.map(({ spentUsd }) => spentUsd)).toEqual([1.5, 3])
    expect(errors).toBe(0)
  })
})

describe('withheld verdicts', () => {
  const verdicts = ({ comparisons }) =>
    Object.fromEntries(comparisons.filter(({ task }) => task === null).map((row) => [row.metric, row.verdict]))

  test.each([
    ['different machines', { machine: 'machine-2' }],
    ['not interleaved', { job: 'job-2' }],
  ])('timing: %s', async (reason, changes) => {
    const summary = await report({ trial: ({ arm }) => arm === 'remote' && changes })
    expect(verdicts(summary)).toMatchObject({
      totalTokens: 'equivalent',
      wallClockMs: 'withheld',
      mcpLatencyMs: 'withheld',
    })
    expect(comparisonOf(summary, 'wallClockMs')).toMatchObject({ ratio: 1, reason: expect.stringContaining(reason) })
  })

  test('shards of whole blocks keep their timing, and a block that a resume split is left out', async () => {
    const summary = await report({
      trial: ({ arm, n }) =>
        arm === 'remote' && n === 6
          ? { job: 'later', metrics: { wallClockMs: 9e4 } }
          : { job: `job-${n}`, machine: `${n}` },
    })
    const kept = { verdict: 'equivalent', ratio: 1, pairs: 5, lost: { apart: 1 } }
    expect(comparisonOf(summary, 'wallClockMs')).toMatchObject(kept)
  })

  test('timeouts on one arm withhold its amounts, and count against its success', async () => {
    const timeout = { pass: false, timedOut: true, tokens: null }
    const summary = await report({ n: 20, trial: ({ arm, n }) => arm === 'remote' && n <= 6 && timeout })
    expect(verdicts(summary)).toMatchObject({ totalTokens: 'withheld', wallClockMs: 'withheld', passRate: 'different' })
    expect(comparisonOf(summary, 'totalTokens').reason).toContain('mostly on remote: it lacks a value in 6 of 20')
  })

  test.each([
    ['even losses', 10, ({ arm, n }) => n === (arm === 'local' ? 1 : 2)],
    ['one loss in many', 30, ({ arm, n }) => arm === 'local' && n === 1],
  ])('not for %s', async (_, n, isLost) => {
    const summary = await report({ n, trial: (trial) => isLost(trial) && { error: 'setup threw' } })
    expect(verdicts(summary).totalTokens).toBe('equivalent')
  })

  test('rates in a scripted run, which has no cost', async () => {
    const summary = await report({ model: 'scripted' })
    const timing = { workMs: 'equivalent', wallClockMs: 'equivalent', mcpLatencyMs: 'equivalent' }
    expect(verdicts(summary)).toEqual({ totalTokens: 'equivalent', passRate: 'withheld', ...timing })
    expect(summary.arms[0]).toMatchObject({ spentUsd: null, means: { costUsd: null } })
  })
})

describe('crossover', () => {
  const timed = (localCall, remoteCall) => ({
    trial: ({ arm, n }) => {
      const [first, each] = arm === 'local' ? localCall : remoteCall
      const jitter = arm === 'local' ? (-1) ** n : 0
      return {
        calls: [first, each + jitter, each + jitter],
        metrics: { startupMs: arm === 'local' ? 975 + jitter : 500 },
      }
    },
  })

  test('is where start-up and per-call cost balance', async () => {
    const store = runFolder(timed([10, 10], [60, 60]))
    // 985 + 10 (n − 1) falls below 560 + 60 (n − 1) at n = 10.
    const found = { startMs: { mean: 425 }, perCallMs: { mean: -50 }, fasterPerCall: 'local', calls: { estimate: 10 } }
    expect((await writeReport(store)).crossovers).toMatchObject([found])
    expect(store.readText('report.md')).toContain('local overtakes remote at about 10 MCP calls')
  })

  test('is not given when only the first call differs', async () => {
    const summary = await report(timed([10, 10], [600, 10]))
    expect(comparisonOf(summary, 'mcpLatencyMs').verdict).toBe('different')
    expect(summary.crossovers).toMatchObject([{ calls: null, reason: 'The per-call difference is not established.' }])
  })

  test('never comes for an arm that is behind on both', async () => {
    const store = runFolder(timed([60, 60], [10, 10]))
    await writeReport(store)
    expect(store.readText('report.md')).toContain('local never overtakes it')
  })
})
