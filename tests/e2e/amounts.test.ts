import { randomBytes } from 'node:crypto'
import { crc32, deflateSync } from 'node:zlib'
import { expect, test } from 'vitest'
import { says, solve, startModel, uses } from './support/model.ts'
import { RUN, shopProject } from './support/source.ts'

const KEY = { ANTHROPIC_API_KEY: 'dummy-api-key' }

/** Noise, so that it does not shrink. */
function makePng(side) {
  const word = (number) => Buffer.from(number.toString(16).padStart(8, '0'), 'hex')
  const chunk = (type, data) => {
    const body = Buffer.concat([Buffer.from(type), data])
    return [word(data.length), body, word(crc32(body))]
  }
  const rows = Array.from({ length: side }, () => [Buffer.of(0), randomBytes(side * 3)]).flat()
  return Buffer.concat([
    Buffer.from('89504e470d0a1a0a', 'hex'),
    ...chunk('IHDR', Buffer.concat([word(side), word(side), Buffer.of(8, 2, 0, 0, 0)])),
    ...chunk('IDAT', deflateSync(Buffer.concat(rows))),
    ...chunk('IEND', Buffer.of()),
  ])
}

test('a scripted model counts an image by its size', { tags: 'slow' }, async () => {
  const project = shopProject(`arms: { a: { server: unruly.stdio() } },
    tasks: [30, 300].map((side) => ({ ...calling('side' + side, ['picture', { file: process.cwd() + '/' + side }]), prompt: () => 'Look.' }))`)
  for (const side of [30, 300]) project.write(`${side}`, makePng(side))
  const { exitCode, all } = await project.run()
  expect(exitCode, all).toBe(0)
  const [small, large] = [30, 300].map((side) => project.record(`a/side${side}/1`).metrics.totalTokens)
  // 120 against 2. The CLI also tells the model where it has saved the image, in a path of some length.
  expect(Math.abs(large - small - 118)).toBeLessThan(25)
})

test('a slow tool that is called beside another is in the latency, and in the table', { tags: 'slow' }, async () => {
  const calls = uses(['mcp__shop__wait', { ms: 300 }], ['mcp__shop__slow', {}])
  const model = await startModel({ answer: (turn) => (turn === 0 ? calls : says('Done.')) })
  const project = shopProject(`tasks: [calling('waits')],
    arms: { quick: { server: unruly.stdio({ SLOW_MS: '10' }) }, slow: { server: unruly.stdio({ SLOW_MS: '1500' }) } }`)
  await project.run({ ...model.env, ...KEY })
  expect(project.record('slow/waits/1').metrics.toolCalls[1].wireMs).toBeGreaterThan(1498)
  const slow = project.json(`${RUN}/summary.json`).cells.find(({ arm }) => arm === 'slow')
  expect(slow.mcpLatencyMs.mean).toBeGreaterThan(895)
  expect(project.read(`${RUN}/report.md`)).toMatch(/\| slow \|.*\| wait \||\| wait \|.*\| slow \|/s)
})

test('the cost without a cache is the same for the arm that warmed it and the arm that gained', async () => {
  const usage = (count) => ({ input_tokens: 0, [`cache_${count <= 3 ? 'creation' : 'read'}_input_tokens`]: 1000 })
  const model = await startModel({ usage })
  const project = shopProject('arms: { a: local(), b: local() }')
  await project.run({ ...model.env, ...KEY, TRIALS_CONCURRENCY: '1' })
  const costs = (name) => project.records(RUN).map(({ metrics }) => Number(metrics[name].toFixed(5)))
  expect(costs('totalCostUsd').sort()).toEqual([0.00135, 0.0117])
  expect(costs('uncachedCostUsd')).toEqual([0.00945, 0.00945])
})

test("the wait after a provider's 429 is apart from the trial's time", { tags: 'slow' }, async () => {
  const model = await startModel({ status: (count) => (count === 2 ? 429 : 200) })
  const project = shopProject()
  await project.run({ ...model.env, ...KEY, CLAUDE_CODE_MAX_RETRIES: '2' })
  const { success, metrics } = project.record('local/total/1')
  const end = project.log('local/total/1', 'events').find(({ type }) => type === 'end')
  expect(success.pass).toBe(true)
  expect(metrics.providerWaitMs).toBeGreaterThanOrEqual(2000)
  expect(metrics.wallClockMs + metrics.providerWaitMs).toBeCloseTo(end.atMs, 0)
})

test("a trial's own cap ends it as a failure", async () => {
  const answer = () => uses(['mcp__shop__wait', { ms: 5000 }])
  const model = await startModel({ usage: () => ({ input_tokens: 100_000 }), answer })
  const project = shopProject("arms: { a: { server: unruly.stdio() } }, tasks: [calling('waits')]")
  await project.run({ ...model.env, ...KEY, TRIALS_TRIAL_BUDGET_USD: '0.2' })
  expect(model.requests).toHaveLength(1)
  expect(project.record('a/waits/1')).toMatchObject({
    status: 'completed',
    cause: 'agent',
    success: { pass: false, notes: expect.stringContaining("the trial's budget") },
    evidence: { cutShort: { reason: 'The trial reached its cap of $0.2.' } },
  })
})

test('trials that time out have spent what their replies cost', { tags: 'slow' }, async () => {
  const model = await startModel({ answer: () => uses(['mcp__shop__never', {}]) })
  const project = shopProject("arms: { a: { server: unruly.stdio() } }, tasks: [calling('hangs')]")
  const env = { TRIALS_N: '2', TRIALS_CONCURRENCY: '2', TRIALS_TIMEOUT_S: '8' }
  const { stdout } = await project.run({ ...model.env, ...KEY, ...env })
  expect(project.records(RUN).map(({ cause, metrics }) => [cause, metrics.totalCostUsd])).toEqual(
    Array(2).fill(['server', expect.closeTo(0.00315, 8)]),
  )
  expect(stdout).toMatch(/2 of 2 trials done, \$0\.0(1|06\d*) spent/)
})

test('a model with no known price has no cost, and the run says so', async () => {
  const model = await startModel({ answer: solve })
  const project = shopProject()
  const { exitCode, all } = await project.run({ ...model.env, ...KEY, TRIALS_MODEL: 'my-local-model:8b' })
  expect(exitCode, all).toBe(0)
  expect(project.record('local/total/1').metrics).toMatchObject({ totalCostUsd: null, totalTokens: 3030 })
  expect(all).toContain('No price is known for my-local-model:8b')
})

test('a result that is too large to be shown is no saving, and a call that a hook answers is no slowdown', async () => {
  const project = shopProject(`tasks: [calling('reads', 'who', 'sized')],
    arms: {
      old: { server: unruly.stdio({ REPEATS: '2000' }) },
      huge: { server: unruly.stdio({ REPEATS: '20000' }), tap: { request: ({ params }) => params.name === 'who' ? { result: { content: [] } } : undefined } },
    },
    expect: { noWorse: [{ arm: 'huge', than: 'old', metric: 'totalTokens' }] }`)
  const { exitCode, all } = await project.run()
  const across = (metric) => project.json(`${RUN}/summary.json`).comparisons.find((row) => row.metric === metric)
  expect(exitCode, all).toBe(1)
  expect(across('totalTokens')).toMatchObject({ verdict: 'withheld', ratio: null })
  expect(across('totalTokens').reason).toContain('a result on huge was too large')
  expect(across('mcpLatencyMs').ratio).toBe(null)
})

test('compare sets no tokens side by side once the script has been rewritten', { tags: 'slow' }, async () => {
  const project = shopProject()
  await project.run({ TRIALS_RUN: 'before' })
  project.redefine(
    "tasks: [task('total', { script: (context) => solve(context).then(() => context.agent.call('get_order')) })]",
  )
  await project.run()
  const { exitCode, all } = await project.cli(['compare', 'out/shop/before', RUN, '--fail-on-regression'])
  expect(exitCode, all).toBe(0)
  expect(all).toContain('played different scripts')
})
