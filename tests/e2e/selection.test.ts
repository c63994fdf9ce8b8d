import { describe, expect, test } from 'vitest'
import { REPO } from './support/project.ts'
import { RUN, STAND_IN_AGENT, shopProject } from './support/source.ts'

const MATRIX = "arms: { a: {}, b: {} }, tasks: [order('one'), order('two', { tier: 2, applicableArms: ['b'] })]"
const quick = { TRIALS_CLAUDE: STAND_IN_AGENT }
const trialsIn = (project) => project.records(RUN).map(({ arm, taskId, trialN }) => `${arm}/${taskId}/${trialN}`)

test('vitest list names every case, and starts nothing', async () => {
  const project = shopProject(MATRIX)
  const { stdout } = await project.vitest(['list', '--json'], { TRIALS_N: '2', TRIALS_CLAUDE: '/missing' })
  expect(
    JSON.parse(stdout)
      .map(({ name }) => name)
      .sort(),
  ).toEqual(['one on a #1', 'one on a #2', 'one on b #1', 'one on b #2', 'two on b #1', 'two on b #2'])
  expect(project.has('out')).toBe(false)
})

test.each([
  [['-t', 'one on a'], ['a/one/1']],
  [['--tags-filter', 'arm:b&&tier:2'], ['b/two/1']],
])('%j selects trials, and only those are planned', async (args, expected) => {
  const project = shopProject(MATRIX)
  const { exitCode, all } = await project.run(quick, ...args)
  expect(exitCode, all).toBe(0)
  expect(trialsIn(project)).toEqual(expected)
  expect(project.json(`${RUN}/summary.json`)).toMatchObject({ planned: 1, missing: 0 })
})

test('settings come from .env, and a run lands beside its experiment file in a folder with spaces and accents', async () => {
  const project = shopProject(MATRIX, '', { prefix: 'é (e2e) ' })
  project.write('.env', '\uFEFF# mine\r\nexport TRIALS_ARMS=" B "\r\nTRIALS_N=2 # two\r\nTRIALS_TIERS=1\r\n')
  const { exitCode, all } = await project.run({ ...quick, TRIALS_OUT: '', TRIALS_TIERS: '2' })
  expect(exitCode, all).toBe(0)
  expect(project.records('runs/run').map(({ arm, taskId, trialN }) => [arm, taskId, trialN])).toEqual([
    ['b', 'two', 1],
    ['b', 'two', 2],
  ])
})

test('no more trials run at once than TRIALS_CONCURRENCY allows', async () => {
  const project = shopProject(
    `arms: { a: {} }, tasks: [order('slow', { setup: ({ onCleanup }) => { onCleanup(() => open--); return { hidden: ++open } } })]`,
    'let open = 0',
  )
  await project.run({ ...quick, TRIALS_N: '12', TRIALS_CONCURRENCY: '7' })
  expect(Math.max(...project.records(RUN).map(({ evidence }) => evidence.hidden))).toBe(7)
})

test("the user's own tests and reporters work as before, and a JSON report stays JSON", async () => {
  const project = shopProject(MATRIX)
  project.write(
    'own.test.js',
    "import { test, expect } from 'vitest'\ntest('mine', () => expect(process.env.TRIALS_CANARY).toBe(undefined))",
  )
  project.write(
    'vitest.config.ts',
    `import { trials } from '${REPO}/dist/src/index.js'
     export default { cacheDir: '.cache', test: { reporters: [['json', { stdout: true }]], projects: [{ plugins: [trials('experiment.ts')] }, { test: { name: 'own' } }] } }`,
  )
  const all = await project.vitest(['run'], quick)
  expect(JSON.parse(all.stdout)).toMatchObject({ success: true, numPassedTests: 4 })
  expect(all.stderr).toContain(`Report: ${RUN}/report.md`)
  project.write('experiment.ts', "export default defineExperiment({ name: 'shop', oops oops")
  expect((await project.run()).stderr).toContain('experiment.ts could not be loaded')
  const own = await project.vitest(['run', '--project', 'own'], { TRIALS_N: 'abc' })
  expect(JSON.parse(own.stdout)).toMatchObject({ success: true, numPassedTests: 1 })
})

describe('bad input gives one message, a non-zero exit, and starts nothing', () => {
  test.each([
    ['tasks: [task(), task()]', {}, [], 'Two tasks are named "total". Give each a name of its own.'],
    ["tasks: [task('../up')]", {}, [], 'tasks[0].id is "../up": Expected up to 80 letters'],
    [MATRIX, { TRIALS_ARMS: 'c' }, [], 'TRIALS_ARMS names "c", which is unknown. Choose from: a, b'],
    [MATRIX, { TRIALS_N: '0' }, [], 'TRIALS_N is "0". Expected a whole number from 1'],
    [MATRIX, { TRIALS_ARMS: 'a', TRIALS_TASKS: 'two' }, [], 'two: tier 2, on b'],
    [MATRIX, {}, ['-t', 'nothing'], 'No trial matches -t or --tags-filter.'],
    [MATRIX, { TRIALS_CLAUDE: './nope' }, [], 'TRIALS_CLAUDE is "./nope", which is not an executable file.'],
    ["secrets: ['SHOP_TOKEN']", {}, [], 'The secret SHOP_TOKEN is not set.'],
  ])('%s %j %j', async (fields, env, args, message) => {
    const project = shopProject(fields)
    const { exitCode, all } = await project.run(env, ...args)
    expect(exitCode).toBe(1)
    expect(all.split(message), all).toHaveLength(2)
    expect(all).not.toMatch(/^\s+(at|❯) .*:\d+:\d+/m)
    expect([project.setups(), project.list('out'), project.leftovers()]).toEqual([[], [], []])
  })
})
