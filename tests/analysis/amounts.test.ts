import { describe, expect, test } from 'vitest'
import { compareRuns, renderComparison } from '../../src/report/compare.ts'
import { comparisonOf, runFolder, shownFor } from '../report/run-folder.ts'

const gate = [{ arm: 'remote', than: 'local', metric: 'totalTokens' }]
const manifest = { expect: { noWorse: gate, noRegression: gate } }
const statuses = ({ expectations }) => expectations.map(({ status }) => status)

test.each([
  ['live', 5],
  ['scripted', 1],
])('tasks that cancel out in the ratio are not equivalent, in a %s run', async (model, n) => {
  const tokens = { dear: { remote: 300_000, local: 200_000 }, cheap: { remote: 20_000, local: 30_000 } }
  const trial = ({ arm, task, n }) => ({ tokens: tokens[task][arm] + (arm === 'local' ? 10 * n : 0) })
  const { summary, headline, terminal } = await shownFor(
    runFolder({ model, n, tasks: { dear: {}, cheap: {} }, manifest, trial }),
  )
  expect(comparisonOf(summary, 'totalTokens')).toMatchObject({
    ...{ verdict: 'undecided', ratio: expect.closeTo(1), ratioOfMeans: expect.closeTo(115 / 160), trialsNeeded: null },
    disagreement: { higher: ['cheap'], lower: ['dear'] },
  })
  expect(statuses(summary)).toEqual(['failed', 'failed'])
  expect(headline).toMatch(/The tasks disagree on (estimated )?tokens/)
  expect(terminal).toContain('The tasks disagree: local is higher in cheap, and lower in dear.')
})

test('one costly task that moves the total is named, though the ratio is within the margin', async () => {
  const tasks = Object.fromEntries([...'abcdefghij'].map((id) => [id, {}]))
  const trial = ({ arm, task, n }) => task === 'a' && { tokens: arm === 'remote' ? 130_000 + n : 100_000 }
  const { summary, opening } = await shownFor(runFolder({ tasks, manifest, trial }))
  expect(opening).toContain('which is not within 5%. The tasks disagree: local is lower in a alone.')
  expect(statuses(summary)).toEqual(['failed', 'failed'])
})

test('a ratio is no difference where the total points the other way', async () => {
  const remote = (task, n) => (task === 'dear' ? 150_000 : 500 + n)
  const trial = ({ arm, task, n }) => ({
    tokens: arm === 'remote' ? remote(task, n) : task === 'dear' ? 100_000 : 1000,
  })
  const { summary } = await shownFor(runFolder({ tasks: { dear: {}, one: {}, two: {} }, manifest, trial }))
  const reason = expect.stringContaining('The total on remote is 1.480 times that on local, which points the other way')
  expect(comparisonOf(summary, 'totalTokens')).toMatchObject({ verdict: 'undecided', reason })
  expect(statuses(summary)).toEqual(['failed', 'failed'])
})

test('five pairs that agree say how common a costly trial could be', async () => {
  const { summary, opening, terminal } = await shownFor(runFolder({ n: 5, manifest }))
  // 0.55⁵ = 0.05.
  for (const text of [opening, terminal, summary.expectations[0].detail]) {
    expect(text).toContain('If up to 45% of trials cost far more than the rest, this run could have missed them.')
  }
})

test('a difference that chance could explain among so many stays out of the headline', async () => {
  const noise = (n) => (n % 2 ? 1.2 : 1 / 1.2)
  const tokens = (n) => Math.round(1000 * 1.27 * noise(n))
  const shown = (others) =>
    shownFor(runFolder({ trial: ({ arm, n }) => arm === 'local' && { tokens: tokens(n), ...others(n) } }))
  const alone = await shown(() => ({}))
  expect(alone.headline).toContain('remote used 23% fewer tokens')
  const among = await shown((n) => ({ calls: [50 * noise(n)], metrics: { wallClockMs: 2000 * noise(n) } }))
  const { p } = comparisonOf(alone.summary, 'totalTokens')
  expect(comparisonOf(among.summary, 'totalTokens')).toMatchObject({
    p,
    pHeadline: expect.closeTo(4 * p, 6),
    verdict: 'undecided',
  })
  expect(among.headline).toContain('cannot tell')
})

describe("tokens along a script's path", () => {
  const scripted = (options) => runFolder({ model: 'scripted', n: 1, ...options })
  const alone = (changes, options) => scripted({ arms: ['server'], trial: () => changes, ...options })

  test.each([1, 2, 5])('7,880 to 13,691 fails both expectations and is a regression, at N=%i', async (n) => {
    const trial = ({ arm, n }) => ({ tokens: (arm === 'local' ? 7880 : 13_691) + n - 1 })
    const { summary, headline, terminal } = await shownFor(scripted({ n, manifest, trial }))
    expect(statuses(summary)).toEqual(['failed', 'failed'])
    expect(headline).toContain('remote used an estimated 74% more tokens than local')
    expect(terminal).toContain('Tokens (estimate): different. remote used 74% more tokens than local: 13,69')
    for (const seedName of ['seed', 'other']) {
      const { regressions } = compareRuns(alone({ tokens: 7880 }, { n }), alone({ tokens: 13_691 }, { n, seedName }))
      expect(regressions).toMatchObject([
        { metric: 'totalTokens', detail: expect.stringContaining('13,691 against 7,880') },
      ])
    }
  })

  test.each([
    [1050, undefined, ['met', 'met']],
    [1051, undefined, ['failed', 'failed']],
    [1051, 1.1, ['met', 'failed']],
    [1001, 1, ['failed', 'met']],
    [500, undefined, ['met', 'met']],
  ])('1,000 to %i within %s is %s', async (tokens, within, expected) => {
    const manifest = { expect: { noWorse: [{ ...gate[0], within }], noRegression: gate } }
    const { summary } = await shownFor(scripted({ manifest, trial: ({ arm }) => arm === 'remote' && { tokens } }))
    expect(statuses(summary)).toEqual(expected)
  })

  test('a lost pair does not hide a size that the others show', async () => {
    const trial = ({ arm, n }) => arm === 'remote' && (n === 1 ? { error: 'setup threw' } : { tokens: 2000 })
    expect(statuses((await shownFor(scripted({ n: 2, manifest, trial }))).summary)).toEqual(['failed', 'failed'])
  })

  test('sizes that vary across the margin are tested', async () => {
    const { summary } = await shownFor(
      scripted({ n: 2, trial: ({ arm, n }) => arm === 'local' && { tokens: n * 900 } }),
    )
    expect(comparisonOf(summary, 'totalTokens')).toMatchObject({ known: false, verdict: 'undecided' })
  })

  test.each([
    ['counted in different ways (by words; o200k)', { tokenCounting: 'o200k' }],
    ['played different scripts', { tokenCounting: 'by words', script: 'gullible' }],
  ])('two runs are not compared when %s', (why, changes) => {
    const result = compareRuns(alone({ tokenCounting: 'by words' }), alone({ tokens: 9000, ...changes }))
    expect(result.regressions).toEqual([])
    expect(comparisonOf(result.arms[0], 'totalTokens')).toMatchObject({ verdict: 'withheld', ratio: null })
    expect(renderComparison(result).split('\n## ')[0].replaceAll('\\', '')).toContain(why)
  })

  test('a run that was resumed with another way of counting pools only the latest', async () => {
    const jobs = ['job-1', 'job-2'].map((id) => ({ id, startedAt: 'then', machine: 'machine-1', concurrency: 1 }))
    const trial = ({ n }) =>
      n === 1 ? { job: 'job-2', tokenCounting: 'o200k', tokens: 700 } : { tokenCounting: 'by words' }
    const { summary } = await shownFor(scripted({ n: 3, manifest: { jobs }, trial }))
    expect(summary.cells[0].totalTokens).toMatchObject({ n: 1, mean: 700 })
    expect(comparisonOf(summary, 'totalTokens').verdict).toBe('withheld')
    expect(summary.warnings).toEqual([expect.stringContaining('counted in different ways')])
  })
})

describe('cost', () => {
  test('with no cache stands beside the billed one', async () => {
    const trial = ({ arm }) => ({ metrics: { totalCostUsd: arm === 'local' ? 0.044 : 0.021, uncachedCostUsd: 0.06 } })
    const { summary, report, terminal } = await shownFor(runFolder({ trial }))
    expect(summary.cells.map(({ meanUncachedCostUsd }) => meanUncachedCostUsd)).toEqual([0.06, 0.06])
    expect(report).toMatch(/Billed per trial \| With no cache[\s\S]*\$0\.0440 \| \$0\.0600/)
    expect(terminal).toContain('$0.0600 on local (billed $0.0440) and $0.0600 on remote (billed $0.0210)')
    expect(report + terminal).not.toContain('is unknown')
  })

  test('of a model with no price is said to be unknown', async () => {
    const { report, terminal } = await shownFor(
      runFolder({ model: 'llama', trial: () => ({ metrics: { totalCostUsd: null } }) }),
    )
    for (const text of [report, terminal]) expect(text).toContain('The price of llama is unknown.')
    expect(report + terminal).not.toContain('$')
  })
})
