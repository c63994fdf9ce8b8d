import { expect, test } from 'vitest'
import { comparisonOf, runFolder, shownFor } from '../report/run-folder.ts'

const slowLocal = ({ arm, n }) => ({ calls: Array(2).fill(arm === 'local' ? 141 + (-1) ** n : 50) })

function withServers(isWarm) {
  const arm = (name, transport, isWarm) => ({
    ...{ name, transport, model: 'live', toolSearch: 'false', delayMs: 0 },
    ...(isWarm !== undefined && { servers: [{ name: 'shop', transport, isWarm, delayMs: 0 }] }),
  })
  const arms = [arm('local', 'stdio', isWarm === undefined ? undefined : false), arm('remote', 'http', isWarm)]
  return shownFor(runFolder({ manifest: { arms }, trial: slowLocal }))
}

test.each([
  [true, "remote used a warm server, so a difference in time is not the transport's alone."],
  [undefined, "remote may have used a warm server, so a difference in time may not be the transport's alone."],
])('a fresh server against one whose isWarm is %s is said in the headline and the terminal', async (isWarm, caveat) => {
  const { headline, terminal } = await withServers(isWarm)
  expect(headline).toContain(
    `65% less time per MCP call than local. local started a fresh server for each trial and ${caveat}`,
  )
  expect(terminal).toContain(caveat)
})

test('two fresh servers need no caveat', async () => {
  const { headline, terminal } = await withServers(false)
  expect(headline + terminal).not.toContain('fresh')
})

const loaded = (trials, load) =>
  shownFor(
    runFolder({
      n: 10,
      trial: (trial) => ({ ...slowLocal(trial), ...(trial.arm === 'local' && trial.n <= trials && { load }) }),
    }),
  )

test('a busy machine withholds MCP latency and the crossover, and no opening line shows the ratio', async () => {
  const { summary, opening, terminal, files } = await loaded(3, { trialsAtOnce: 2, cpuBusy: 0.95 })
  const reason = expect.stringMatching(/3 of 10 pairs.*TRIALS_CONCURRENCY=1/)
  expect(comparisonOf(summary, 'mcpLatencyMs')).toMatchObject({
    verdict: 'withheld',
    ratio: expect.closeTo(2.82),
    reason,
  })
  expect(summary.crossovers).toMatchObject([{ calls: null, perCallMs: null, reason }])
  expect(comparisonOf(summary, 'wallClockMs')).toMatchObject({
    verdict: 'equivalent',
    reason: expect.stringContaining('busy machine'),
  })
  for (const text of [opening, terminal]) expect(text).toEqual(reason)
  for (const text of [opening, terminal, files.get('charts/ratios.svg')]) expect(text).not.toMatch(/0\.355|65% less/)
})

test('a model that kept trials waiting for each other withholds time, and not MCP latency', async () => {
  const { summary } = await loaded(3, { trialsAtOnce: 2, cpuBusy: 0.1, queued: true })
  expect(comparisonOf(summary, 'wallClockMs')).toMatchObject({
    verdict: 'withheld',
    reason: expect.stringMatching(/3 of 10 pairs, the model kept a trial waiting/),
  })
  expect(comparisonOf(summary, 'mcpLatencyMs').verdict).toBe('different')
})

test.each([
  ['a fifth of the pairs', 2, { trialsAtOnce: 2, cpuBusy: 0.95 }],
  ['one trial at a time', 10, { trialsAtOnce: 1, cpuBusy: 0.95 }],
  ['idle cores', 10, { trialsAtOnce: 4, cpuBusy: 0.2 }],
])('the verdict stands with %s', async (_, trials, load) => {
  const { summary, opening } = await loaded(trials, load)
  expect(comparisonOf(summary, 'mcpLatencyMs').verdict).toBe('different')
  expect(opening).not.toContain('busy')
})

test('waits for the provider are shown apart from time', async () => {
  const trial = ({ arm, n }) => ({ metrics: { providerWaitMs: arm === 'remote' && n === 1 ? 8000 : 0 } })
  const { summary, report, terminal } = await shownFor(runFolder({ trial }))
  expect(summary.arms[1]).toMatchObject({ providerWait: { trials: 1, totalMs: 8000 }, means: { wallClockMs: 2000 } })
  for (const text of [report, terminal]) expect(text).toContain("the model's provider: 8.00 s in 1 trial on remote.")
})

test.each([
  ['undecided', 92, 91],
  ['undecided', 92, 98],
  ['different', 92, 130],
  ['equivalent', 920, 910],
  ['different', 920, 980],
])(
  "a script's time is %s at %i against %i ms, which another run must not contradict",
  async (verdict, local, remote) => {
    const trial = ({ arm, n }) => ({ metrics: { wallClockMs: arm === 'local' ? local + 2 * (-1) ** n : remote } })
    const { summary } = await shownFor(runFolder({ n: 6, model: 'scripted', trial }))
    expect(comparisonOf(summary, 'wallClockMs').verdict).toBe(verdict)
  },
)
