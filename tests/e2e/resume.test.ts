import fs from 'node:fs'
import { describe, expect, test } from 'vitest'
import { RUN, STAND_IN_AGENT, shopProject } from './support/source.ts'

const quick = { TRIALS_CLAUDE: STAND_IN_AGENT }
const matrix = (changes = '{}') =>
  `choices: { TRIALS_SHOP: ['near', 'far'] }, arms: { a: {}, b: {} }, tasks: [order('one', ${changes})]`

test('a resume runs only what is missing or in error, shows stored outcomes, and changes no stored file', async () => {
  const tasks = `arms: { a: {} }, tasks: [
    order('fine'),
    order('red', { successCheck: () => ({ always: true }) }),
    order('flaky', { observe: () => { if (!fs.existsSync('mended')) throw new Error('down') } }),
  ]`
  const project = shopProject(tasks)
  const first = await project.run({ ...quick, TRIALS_RETRIES: '1' }, '--retry=5')
  expect(project.setups()).toHaveLength(4)
  expect(first.all).not.toMatch(/red on a #1.*retry/)
  expect(first.stdout).toMatch(
    /To run the trials that are missing or ended in error: .*TRIALS_RUN=run npx vitest run --project shop/,
  )
  const stored = (name) => [
    project.contents(`${RUN}/results/a/${name}`),
    project.contents(`${RUN}/transcripts/a/${name}`),
  ]
  const before = [stored('fine'), stored('red')]

  project.write('mended', '')
  const second = await project.run(quick)
  expect(project.setups()).toHaveLength(5)
  expect([stored('fine'), stored('red')]).toEqual(before)
  expect(second.stdout).toContain('1 failed | 2 passed')
  expect([`${RUN}/attempts/1`, `${RUN}/attempts/2`, RUN].map((dir) => project.record('a/flaky/1', dir).status)).toEqual(
    ['error', 'error', 'completed'],
  )
  expect(project.json(`${RUN}/summary.json`).exploratory).toBe(false)
})

test('more trials and arms extend a run, which makes it exploratory', async () => {
  const project = shopProject(matrix())
  await project.run({ ...quick, TRIALS_ARMS: 'a' })
  const { exitCode } = await project.run({ ...quick, TRIALS_N: '2' })
  expect([exitCode, project.setups().length]).toEqual([0, 4])
  expect(project.json(`${RUN}/summary.json`)).toMatchObject({ planned: 4, n: 4, exploratory: true })
})

test('a change that would mix two experiments is refused, by name', async () => {
  const project = shopProject(matrix('{ prompt: () => WORDS }'), "const WORDS = 'quick'")
  await project.run(quick)
  const before = project.contents(RUN)
  const refusal = async (env) => (await project.run({ ...quick, TRIALS_N: '2', ...env })).all

  const settings = await refusal({
    TRIALS_MODEL: 'live',
    TRIALS_SCRIPT: 'gullible',
    TRIALS_TOOL_SEARCH: 'true',
    TRIALS_SHOP: 'far',
  })
  for (const line of [
    'TRIALS_MODEL was scripted, and is now live',
    'TRIALS_SCRIPT was careful',
    'TRIALS_TOOL_SEARCH was false',
    'TRIALS_SHOP was near',
  ]) {
    expect(settings).toContain(line)
  }
  project.redefine(matrix('{ prompt: () => WORDS }'), "const WORDS = 'other words'")
  expect(await refusal({})).toContain('The prompt of task "one" has changed')
  expect(project.contents(RUN)).toEqual(before)
})

test('a second process cannot work on a run that is under way', async () => {
  const project = shopProject("arms: { a: {} }, tasks: [order('very-slow')]")
  const first = project.run(quick)
  await expect.poll(project.setups, { timeout: 60_000 }).toHaveLength(1)
  const second = await project.run(quick)
  const sweep = await project.cli(['sweep', '--delete'])
  expect(project.list('boxes')).toHaveLength(1)
  first.kill()
  await first
  expect(second.all).toMatch(/Process \d+ is working on this run/)
  expect([second.exitCode, project.setups().length]).toEqual([1, 1])
  expect(sweep.stdout).toContain('spared: its trial is running')

  await expect.poll(project.leftovers, { timeout: 20_000 }).toEqual([])
  expect((await project.cli(['sweep'])).stdout).toMatch(/left over\nNothing was deleted/)
  expect(project.list('boxes')).toHaveLength(1)
  await project.cli(['sweep', 'shop', '--delete'])
  expect([project.list('boxes'), project.list('artifacts/shop/ledger')]).toEqual([[], []])
})

describe('jobs merge to the same run as one whole job', () => {
  const fields = `arms: { a: {}, b: {}, c: {} }, tasks: [
    order('one', { successCheck: ({ hidden }) => ({ even: hidden.cents % 2 === 0 }) }),
    order('two', { applicableArms: ['b', 'c'] }),
  ]`
  const env = { ...quick, TRIALS_N: '3', TRIALS_FAIL_ON: 'error' }
  const outline = (project, dir) => [
    project.json(`${dir}/run.json`).cells,
    project.records(dir).map(({ arm, taskId, trialN, seed, success }) => [arm, taskId, trialN, seed, success]),
  ]

  test.each([
    ['TRIALS_ARMS', ['a', 'b', 'c']],
    ['TRIALS_SHARD', ['1/3', '2/3', '3/3']],
  ])('by %s', async (name, values) => {
    const project = shopProject(fields)
    await project.run(env)
    for (const [index, value] of values.entries())
      await project.run({ ...env, [name]: value, TRIALS_OUT: `job${index}` })
    const jobs = values.map((_, index) => `job${index}/shop/run`)

    const merge = await project.cli(['merge', 'merged', ...jobs])
    expect(merge.exitCode, merge.all).toBe(0)
    expect(outline(project, 'merged')).toEqual(outline(project, RUN))
    expect((await project.cli(['audit', 'merged'])).exitCode).toBe(0)

    const partial = await project.cli(['merge', 'partial', jobs[0], jobs[1]])
    expect(partial.stdout).toMatch(
      name === 'TRIALS_ARMS' ? /No folder has arm "c"/ : /Missing, or in error: 5 trials\n {2}a\/one\/2/,
    )
    expect(partial.exitCode).toBe(name === 'TRIALS_ARMS' ? 0 : 1)

    const twice = await project.cli(['merge', 'twice', jobs[0], RUN])
    expect([twice.exitCode, project.has('twice')]).toEqual([2, false])
    expect(twice.stderr).toContain('results/a/one/1.json was completed twice')

    const manifest = project.json(`${jobs[1]}/run.json`)
    project.write(
      `${jobs[1]}/run.json`,
      JSON.stringify({ ...manifest, settings: { ...manifest.settings, seed: 'other' } }),
    )
    expect((await project.cli(['merge', 'mixed', ...jobs])).stderr).toContain('TRIALS_SEED was run, and is now other')
  })
})

test('a job that reaches only its own arm takes the overlap from an earlier job, and checks its catalog against it', async () => {
  const project = shopProject(`tools: 'shared', secrets: ['FAR_TOKEN'], arms: {
    near: local(() => ({ TOOLS: fs.readFileSync('tools', 'utf8') })),
    far: local(({ secrets }) => ({ TOOLS: 'get_order,whoami', TOKEN: secrets.FAR_TOKEN })),
  }`)
  project.write('tools', 'get_order,crash')
  expect((await project.cli(['gates'], { FAR_TOKEN: 'far-token-value' })).exitCode).toBe(0)
  fs.cpSync(project.path('artifacts/shop/overlap.json'), project.path('overlap.json'))

  const job = { TRIALS_ARMS: 'near', TRIALS_OVERLAP: 'overlap.json' }
  expect((await project.run(job)).exitCode).toBe(0)
  expect(project.record('near/total/1').evidence.allowedTools).toEqual(['Write', 'mcp__shop__get_order'])

  project.write('tools', 'get_order,crash,big')
  expect((await project.run({ ...job, TRIALS_OUT: 'stale' })).all).toContain(
    'The server of arm "near" has changed since TRIALS_OVERLAP: big is new.',
  )
  await project.run({ FAR_TOKEN: 'far-token-value', TRIALS_ARMS: 'far', TRIALS_OUT: 'other' })
  const merge = await project.cli(['merge', 'merged', RUN, 'other/shop/run'])
  expect([merge.exitCode, merge.stderr]).toEqual([
    2,
    expect.stringContaining('has changed since the first overlap: big is new'),
  ])
})
