import { cross, groups, mean, range } from 'd3-array'
import { expect, test } from 'vitest'
import { compareAmounts } from '../../src/analysis/amounts.ts'
import { judgeExpectations } from '../../src/analysis/expectations/judge.ts'
import { armPairOf } from '../../src/analysis/matching.ts'
import { fromReference } from '../../src/analysis/reference.ts'
import { sampleOf } from '../../src/analysis/sample.ts'
import { summarise } from '../../src/analysis/summary.ts'
import { compareTwoRuns } from '../../src/analysis/two-runs.ts'
import { renderPlain } from '../../src/report/plain.ts'
import { opening } from '../../src/report/sections/opening.ts'
import { renderTerminal } from '../../src/report/terminal.ts'
import { drawCells, drawTasks, runOf, SHAPES, uniformFrom } from './simulated-run.ts'

// CALIBRATION_RUNS sets the runs of each design, and prints the rates that docs/method.md gives.
const RUNS = Number(process.env.CALIBRATION_RUNS ?? 30)
const TIMEOUT_MS = RUNS * 3000
const MOST = 0.06

const DESIGNS = cross(Object.keys(SHAPES), [3, 5, 10, 30], [1, 3, 10], (shape, n, tasks) => ({ shape, n, tasks }))

const entry = (metric, within) => ({ arm: 'new', than: 'old', metric, within })
const statuses = (cells, expectations) =>
  judgeExpectations(runOf(cells, expectations), { parity: [], attacks: [], comparisons: [] }).map(
    ({ status }) => status,
  )

/** For each design, the share of runs in which `happens` does. */
function measure(name, happens, designs = DESIGNS) {
  const uniform = uniformFrom(20_261_225)
  const rates = designs.map((design) => {
    const once = () => {
      const tasks = drawTasks(uniform, design.shape, design.tasks)
      const draw = (arm, changes, n = design.n, some = tasks) => drawCells(uniform, some, n, arm, changes)
      return happens(draw, tasks, design)
    }
    return { ...design, rate: mean(range(RUNS).map(once)) }
  })
  if (process.env.CALIBRATION_RUNS) {
    const sorted = rates.toSorted((x, y) => x.rate - y.rate)
    console.log(name, JSON.stringify({ all: rateOf(rates), lowest: sorted[0], highest: sorted.at(-1) }))
  }
  return rates
}

const rateOf = (rates) => mean(rates, ({ rate }) => rate)

/** The limit holds overall. Each design, shape, N and number of tasks or arms has fewer runs, and gets three standard errors. */
function expectRare(rates) {
  expect(rateOf(rates)).toBeLessThanOrEqual(MOST)
  const slices = ['shape', 'n', 'tasks', 'arms'].flatMap((field) =>
    groups(rates, (rate) => rate[field]).map(([, same]) => same),
  )
  for (const slice of [...slices, ...rates.map((rate) => [rate])]) {
    const noise = 3 * Math.sqrt((MOST * (1 - MOST)) / (RUNS * slice.length))
    expect(rateOf(slice), JSON.stringify(slice)).toBeLessThanOrEqual(MOST + noise)
  }
}

const regresses = (before, after) => compareTwoRuns(runOf(before), runOf(after)).regressions.length > 0

const FALSE_ALARMS = {
  'noRegression fails on success': (draw) =>
    statuses([...draw('old'), ...draw('new')], { noRegression: [entry('passRate')] })[0] === 'failed',
  'compare finds a regression, with one seed': (draw) => regresses(draw('server'), draw('server', { job: 'later' })),
  'compare finds a regression, with two seeds': (draw) =>
    regresses(draw('server'), draw('server', { job: 'later', seed: 'other' })),
}

test.each(Object.keys(FALSE_ALARMS))(
  'with equal arms, in at most 6 runs of 100 %s',
  (name) => expectRare(measure(name, FALSE_ALARMS[name])),
  TIMEOUT_MS,
)

/** Every word by which the first screen or the terminal says that arms or tasks differ. */
const CLAIMS = /: (different|broken|failing|failed|improved)\.|Shown worse|(more|less) often|than \w+[.:]|disagree/

function claimsAnything(cells, expectations) {
  const summary = summarise(runOf(cells, expectations))
  const screen = renderPlain({ opening: opening(fromReference(summary)), sections: [] }, Number.POSITIVE_INFINITY)
  return CLAIMS.test(`${screen} ${renderTerminal(summary).replaceAll('\n  ', ' ')}`)
}

const SCREENS = cross([2, 3, 4], [1, 10, 30], [3, 5, 10], (arms, tasks, n) => ({ arms, tasks, n })).map(
  (design, index) => ({ ...design, shape: Object.keys(SHAPES)[(index + Math.floor(index / 3) + design.arms) % 3] }),
)
const ARMS = ['old', 'new', 'newer', 'newest']

test.each([
  ['nothing', [], []],
  ['no regression in success', ['passRate'], []],
  ['no regression in tokens', ['totalTokens'], []],
  ['much', ['passRate', 'totalTokens', 'workMs'], ['passRate', 'totalTokens']],
])(
  'with two to four equal arms, and %s expected, the first screen claims a difference in at most 6 runs of 100',
  { tags: 'slow', timeout: 10 * TIMEOUT_MS },
  (name, regressions, losses) => {
    const claims = (draw, _, { arms }) => {
      const entries = (metrics) => cross(ARMS.slice(1, arms), metrics, (arm, metric) => ({ arm, than: 'old', metric }))
      const cells = ARMS.slice(0, arms).flatMap((arm) => draw(arm))
      return claimsAnything(cells, { noRegression: entries(regressions), noWorse: entries(losses) })
    }
    expectRare(measure(`first screen, expecting ${name}`, claims, SCREENS))
  },
)

test('a task of ten that goes from 5/5 to 0/5 is such a claim, with no expectation', () => {
  const isClaimed = (draw, [first, ...others]) => {
    const side = (arm, passRate) => draw(arm, {}, 5, [{ ...first, passRate }, ...others])
    return claimsAnything([...side('old', 1), ...side('new', 0)])
  }
  const designs = DESIGNS.filter(({ n, tasks }) => n === 5 && tasks === 10)
  expect(rateOf(measure('5/5 to 0/5, on the first screen', isClaimed, designs))).toBeGreaterThan(0.8)
})

test(
  'where tasks vary by 15% either way, a difference is said to hold beyond them in at most 6 runs of 100',
  () => {
    const uniform = uniformFrom(27)
    const holds = (draw, tasks) => {
      const varied = tasks.flatMap((task) => draw('new', { ratio: 1.15 ** (2 * uniform() - 1) }, 30, [task]))
      const { comparisons } = summarise(runOf([...draw('old'), ...varied]))
      return comparisons.some(({ verdict, holdsBeyondTasks }) => verdict === 'different' && holdsBeyondTasks)
    }
    expectRare(
      measure(
        'holds beyond',
        holds,
        DESIGNS.filter(({ n, tasks }) => n === 30 && tasks > 1),
      ),
    )
  },
  TIMEOUT_MS,
)

test.each([
  ['totalTokens', undefined, { ratio: 1.05 }],
  ['passRate', undefined, { loss: 0.05 }],
  ['passRate', 0.2, { loss: 0.2 }],
])(
  'in at most 6 runs of 100, an arm that is worse by the margin meets noWorse on %s within %s',
  (metric, within, worse) => {
    const isMet = (draw) =>
      statuses([...draw('old'), ...draw('new', worse)], { noWorse: [entry(metric, within)] })[0] === 'met'
    expectRare(measure(`noWorse on ${metric} within ${within ?? 'the margin'}`, isMet))
  },
  TIMEOUT_MS,
)

test(
  'one task of ten that goes from 5/5 to 0/5 fails both regression checks, whatever noise the others make',
  () => {
    const failsBoth = (draw, [first, ...others]) => {
      const side = (arm, passRate, job) => draw(arm, { job }, 5, [{ ...first, passRate }, ...others])
      const [status] = statuses([...side('old', 1), ...side('new', 0)], { noRegression: [entry()] })
      return status === 'failed' && regresses(side('server', 1), side('server', 0, 'later'))
    }
    const designs = DESIGNS.filter(({ n, tasks }) => n === 5 && tasks === 10)
    expect(rateOf(measure('5/5 to 0/5', failsBoth, designs))).toBe(1)
  },
  TIMEOUT_MS,
)

test.each([1, 1.025, 1.1])(
  'the trials said to settle a ratio of %d settle it four times in five, or more',
  (ratio) => {
    const tokensOf = (cells) => {
      const armPair = armPairOf(runOf(cells), 'new', 'old')
      const sample = sampleOf(armPair.matches, ({ totalTokens }) => totalTokens)
      return compareAmounts(armPair, 'totalTokens', sample, 1.05)
    }
    const settles = (draw, tasks) => {
      // A fourth root keeps the shape, and keeps the fresh runs to hundreds of trials.
      const calmer = tasks.map((task) => ({ ...task, amount: () => task.amount() ** 0.25 }))
      const compare = (n) => tokensOf([...draw('old', {}, n, calmer), ...draw('new', { ratio }, n, calmer)])
      const { trialsNeeded } = compare()
      return trialsNeeded === null ? null : compare(trialsNeeded).verdict !== 'undecided'
    }
    const designs = DESIGNS.filter(({ n, tasks }) => n <= 5 && tasks <= 3)
    expect(rateOf(measure(`settles ${ratio}`, settles, designs))).toBeGreaterThanOrEqual(0.8)
  },
  TIMEOUT_MS,
)
