import { setTimeout as sleep } from 'node:timers/promises'
import { expect, test } from 'vitest'
import { says, startModel } from './support/model.ts'
import { plainFolder } from './support/plain-folder.ts'
import { STAND_IN_AGENT, shopProject } from './support/source.ts'

const SERVER = 'server: { command: node, args: [server.mjs], data: [] }'

async function runLive(model, n, env, prices = '{ input: 0, output: 0 }') {
  const folder = plainFolder({
    'trials.yaml': `${SERVER}
prices: { '*': ${prices} }
tasks: [{ id: one, prompt: Say it., contains: Done }]`,
  })
  const settings = { ...model.env, ANTHROPIC_API_KEY: 'sk-dummy-0123456789', TRIALS_RETRIES: '0', ...env }
  const ran = await folder.cli(['run', '--agent', 'api', '--n', `${n}`, '--run', 'a'], settings)
  const records = folder.list('runs').filter((file) => /results\/.*\.json$/.test(file))
  return { ...ran, records: records.map((file) => folder.json(`runs/${file}`)) }
}

test('a model that serves one request at a time makes no trial time out', { tags: 'slow' }, async () => {
  let last = Promise.resolve()
  const answer = () => {
    last = last.then(() => sleep(5000))
    return last.then(() => says('Done.'))
  }
  // Behind one other request, a trial takes 10 s.
  const { exitCode, all, records } = await runLive(await startModel({ answer }), 4, { TRIALS_TIMEOUT_S: '9' })
  expect([exitCode, records.map(({ success }) => success.pass)], all).toEqual([0, [true, true, true, true]])
  expect(all).toContain('up to 16 at once')
  expect(records.some(({ load }) => load.queued)).toBe(true)
})

test('near the end of the budget trials take turns, so it is passed by one reply', async () => {
  const model = await startModel({ answer: () => sleep(300).then(() => says('Done.')) })
  // Each trial costs $0.10.
  const env = { TRIALS_BUDGET_USD: '0.75', TRIALS_TRIAL_BUDGET_USD: '0.2' }
  const { all, records } = await runLive(model, 30, env, '{ input: 100, output: 0 }')
  expect([model.requests.length, records.length], all).toEqual([8, 8])
})

test('a scripted run plays a task once, and its shards merge and resume with nothing missing', async () => {
  const folder = plainFolder({
    'code.ts': `import { stdio } from 'vitest-trials'
      const task = { prompt: 'Look.', calls: [{ tool: 'get_order', input: { id: 7 } }] }
      export default {
        name: 'shop',
        server: stdio({ command: 'node', args: ['./server.mjs'], data: [] }),
        tasks: [{ ...task, id: 'same' }, { ...task, id: 'seeded', setup: ({ seed }) => ({ given: seed }) }],
      }`,
  })
  const run = (out, env) => folder.cli(['run', 'code.ts', '--agent', 'api', '--run', 'a', '--out', out], env)
  for (const index of [1, 2]) {
    const { exitCode, all } = await run(`job-${index}`, { TRIALS_SHARD: `${index}/2` })
    expect(exitCode, all).toBe(0)
  }
  const merged = await folder.cli(['merge', 'whole/shop/a', 'job-1/shop/a', 'job-2/shop/a'])
  expect(merged.exitCode, merged.all).toBe(0)
  expect(folder.json('whole/shop/a/run.json').cells.map(({ trials }) => trials.length)).toEqual([1, 5])
  expect((await run('whole')).all).toContain('nothing ran. These are stored results: 6 trials')
})

test('two runs with one seed meet the same data, in sandboxes of their own names', async () => {
  const project = shopProject('arms: { a: {}, b: {} }')
  for (const run of ['one', 'two']) await project.run({ TRIALS_RUN: run, TRIALS_CLAUDE: STAND_IN_AGENT })
  expect(new Set(project.setups()).size).toBe(4)
  const [one, two] = ['one', 'two'].map((run) => project.record('a/total/1', `out/shop/${run}`).evidence.hidden)
  expect(one).toEqual(two)
})
