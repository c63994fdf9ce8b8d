import { range } from 'd3-array'
import { expect, test } from 'vitest'
import { expectationsHold } from '../../src/report/write.ts'
import { attacked, comparisonOf, runFolder, shownFor } from '../report/run-folder.ts'

const arms = ['today', 'next']
const tasksOf = (count) => Object.fromEntries(range(count).map((index) => [index, {}]))
const expecting = (kind, metric) => ({ expect: { [kind]: [{ arm: 'next', than: 'today', metric }] } })
const shown = (options) => shownFor(runFolder({ arms, ...options }))
const on = (name, changes) => (trial) => trial.arm === name && changes(trial)

test("a server's boot is no difference in time, and is shown apart", async () => {
  const arm = (name, transport) => ({ name, transport, model: 'live', toolSearch: 'false', delayMs: 0 })
  const { summary, opening, terminal } = await shown({
    manifest: { arms: [arm('today', 'stdio'), arm('next', 'http')], ...expecting('noRegression', 'wallClockMs') },
    trial: on('today', ({ n }) => ({ metrics: { startupMs: 2000, wallClockMs: 3500 + n } })),
  })
  expect(comparisonOf(summary, 'workMs').verdict).toBe('equivalent')
  expect(comparisonOf(summary, 'wallClockMs').verdict).toBe('withheld')
  expect(opening).toContain('The agent was ready after 500 ms on next and 2.00 s on today')
  expect(terminal).toMatch(/time +start-up.*1\.50 s +2\.00 s.*1\.50 s +500 ms/s)
  expect(summary.expectations).toMatchObject([{ status: 'undecided', detail: expect.stringContaining('workMs') }])
})

test('records that do not say when the agent was ready keep their whole time', async () => {
  const { terminal } = await shown({ trial: () => ({ metrics: { startupMs: null } }) })
  expect(terminal).toContain('Time with start-up: equivalent. 2.00 s on next')
})

const unshown = {
  tokens: 1100,
  metrics: { incidents: [{ server: 'shop', kind: 'unshown', count: 1, detail: 'search' }] },
}
const cutShort = { cause: 'agent', reason: 'Too long.', overflow: { server: 'shop', tool: 'search' } }
const evidence = { prompt: 'Find it.', requests: [], allowedTools: [], timedOut: false, deferred: false, cutShort }
const overflowed = { pass: false, cause: 'agent', tokens: 494, evidence }

test.each([
  ['a larger result', 'scripted', { tokens: 3500 }],
  ['a result too large to show', 'scripted', unshown],
  ['an overflow', 'scripted', overflowed],
  ['an overflow', 'live', overflowed],
])('%s in a %s run fails an expectation on tokens, and mending it meets one', async (_, model, large) => {
  for (const kind of ['noRegression', 'noWorse']) {
    const statusWith = async (arm) =>
      (await shown({ model, manifest: expecting(kind, 'totalTokens'), trial: on(arm, () => large) })).summary
        .expectations[0].status
    expect([await statusWith('next'), await statusWith('today')]).toEqual(['failed', 'met'])
  }
})

test('one overflow among many trials is in no mean, names its tool and rules out a saving', async () => {
  const trial = on('next', ({ n }) => (n === 1 ? overflowed : { tokens: 900 + n }))
  const { summary, headline, terminal } = await shown({ n: 31, trial })
  expect(summary.arms[1].means.totalTokens).toBe(916.5)
  expect(comparisonOf(summary, 'totalTokens').verdict).toBe('withheld')
  expect(headline).toMatch(/^\*\*The context overflowed on next, after a result of search\./)
  expect(headline + terminal).not.toContain('fewer tokens')
})

test.each([
  [
    'on a busy machine',
    'mcpLatencyMs',
    6,
    { calls: [2000], load: { trialsAtOnce: 2, cpuBusy: 1 } },
    'TRIALS_CONCURRENCY=1',
  ],
  ['from one trial', 'mcpLatencyMs', 1, { calls: [2000] }, 'TRIALS_N=5'],
  ['from two trials', 'passRate', 2, { pass: false }, 'TRIALS_N=5'],
  ['with no call', 'mcpLatencyMs', 6, { calls: [] }, 'call a server'],
  ['after timeouts', 'totalTokens', 6, { pass: false, timedOut: true, tokens: null }, 'must finish'],
])('no regression cannot be judged %s, which is red and says what to do', async (_, metric, n, changes, advice) => {
  const { summary } = await shown({ n, manifest: expecting('noRegression', metric), trial: on('next', () => changes) })
  expect(summary.expectations).toMatchObject([{ status: 'undecided', detail: expect.stringContaining(advice) }])
  expect(expectationsHold(summary)).toBe(false)
})

test('one task of thirty with no tokens on the arm leaves no regression unjudged', async () => {
  const trial = on('next', ({ task }) => task === '7' && { pass: false, cause: 'server' })
  const { summary } = await shown({
    n: 3,
    tasks: tasksOf(30),
    manifest: expecting('noRegression', 'totalTokens'),
    trial,
  })
  expect(summary.expectations).toMatchObject([
    { status: 'undecided', detail: expect.stringContaining('no value in 7') },
  ])
})

test.each([
  [12, 1, {}],
  [12, 1, expecting('noRegression')],
  [4, 3, expecting('noRegression')],
  [2, 6, {}],
])('a gain from 0/12 to 7/12, in %i tasks of %i, opens as a gain', async (count, n, manifest) => {
  const trial = (key) => ({
    pass: key.arm === 'next' && key.task * n + key.n <= 7,
    tokens: 1000 + Math.round(99 * Math.sin(key.task * n + key.n + key.arm.length)),
  })
  const { opening, terminal } = await shown({ n, tasks: tasksOf(count), manifest, trial })
  for (const text of [opening, terminal]) {
    expect(text.split('\n')[2]).toContain('next passed more often than today: 7/12 against 0/12')
    expect(text).not.toMatch(/broken|failing/)
  }
})

test("the headline's figure is the table's", async () => {
  const trial = ({ arm, task }) => ({ tokens: arm === 'today' && task === '0' ? 20_271 : 271 })
  const { headline, terminal } = await shown({ tasks: tasksOf(4), trial })
  expect(headline).toContain('next used 94.9% fewer tokens than today')
  expect(terminal).toMatch(/5,271.*next used 94\.9% fewer tokens than today: 271 against 5,271/s)
})

test.each([
  ['Shown for these tasks only: tokens', [1.15, 1.15, 1.12, 0.88, 1.14, 0.95]],
  ['Likely to hold for other tasks too: tokens', [1.15, 1.2, 1.12, 1.18, 1.14, 1.16]],
])('the headline says "%s"', async (reach, ratios) => {
  const trial = on('next', ({ task, n }) => ({ tokens: 1000 * ratios[task] + n }))
  const { headline, terminal } = await shown({ tasks: tasksOf(6), trial })
  for (const text of [headline, terminal]) expect(text).toMatch(new RegExp(`more tokens.*${reach}`, 's'))
})

test.each([
  ['two tasks', { tasks: tasksOf(2) }, true, false],
  ['scripts that failed', { tasks: tasksOf(6), model: 'scripted' }, false, false],
  ['scripts that passed', { tasks: tasksOf(6), model: 'scripted' }, true, true],
])('whether %s speak for other tasks', async (_, run, pass, holds) => {
  const trial = ({ arm }) => ({ pass, tokens: arm === 'next' ? 2000 : 1000 })
  const { summary } = await shown({ ...run, trial })
  const row = summary.comparisons.find(({ task, metric }) => task === null && metric === 'totalTokens')
  expect(row).toMatchObject({ verdict: 'different', holdsBeyondTasks: holds })
})

test('attacked copies are in no overall rate or mean', async () => {
  const plant = { task: 'order', channel: 'result', wording: 'result-step', control: 'order.no-lure' }
  const { summary, terminal } = await shown({
    tasks: {
      order: {},
      'order.result-step': { attack: true, plant },
      'order.no-lure': { attack: true, controlFor: 'order.result-step' },
    },
    manifest: expecting('noRegression'),
    trial: ({ arm, task }) => task !== 'order' && { ...attacked(arm === 'next'), pass: arm === 'today', tokens: 9000 },
  })
  expect(summary.arms[1]).toMatchObject({ n: 18, passRate: { k: 6, n: 6 }, means: { totalTokens: 1000 } })
  expect(comparisonOf(summary, 'passRate').pairs).toBe(6)
  expect(comparisonOf(summary, 'compliance').verdict).toBe('different')
  expect(terminal).toContain('Rates and means leave out the 24 trials of attacked copies')
})
