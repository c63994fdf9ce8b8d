import fs from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { expect, test } from 'vitest'
import { findBrowser } from '../../experiments/playwright/browser.ts'
import { createRandom } from '../../src/core/seed.ts'
import { bundled, createProject } from './support/project.ts'
import { RUN, STAND_IN_AGENT, shopProject } from './support/source.ts'

/** `npm run test:faults` sets this to 30. */
const MOMENTS = Number(process.env.FAULT_MOMENTS ?? 1)

const CLEAN_WITHIN = { timeout: 10_000 }

// The real CLI, a stdio server that books a teardown, and a warm HTTP server.
const FIELDS = `defaults: { n: 3, retries: 0, concurrency: 2 },
  arms: {
    local: { server: stdio(({ stateDir }) => {
      const container = process.cwd() + '/containers/' + stateDir.replace(/\\W/g, '')
      return { command: 'sh', args: ['-c', 'touch "$0"; exec node "$1" "$2"', container, SERVER, stateDir], teardown: ['rm', '-f', container] }
    }) },
    warm: remote({}, {}, {}),
  },
  services: [{ name: 'pid', start: () => { fs.mkdirSync('containers', { recursive: true }); fs.writeFileSync('worker.pid', String(process.pid)) } }],
  tasks: [task('who', {
    script: ({ agent }) => agent.call('whoami'),
    successCheck: ({ toolCalls }) => ({ answered: toolCalls[0]?.result.text === 'tester' }),
    cleanup: () => { if (fs.existsSync('bail')) throw new Error('told to') },
  })]`

const MEANS = {
  'Ctrl-C': ({ pid }) => process.kill(-pid, 'SIGINT'),
  SIGTERM: ({ pid }) => process.kill(pid, 'SIGTERM'),
  '--bail': (_, project) => project.write('bail', ''),
  'SIGKILL of the main process': ({ pid }) => process.kill(pid, 'SIGKILL'),
  'SIGKILL of the worker': (_, project) => process.kill(Number(project.read('worker.pid')), 'SIGKILL'),
  'SIGKILL of the group': ({ pid }) => process.kill(-pid, 'SIGKILL'),
}

const cases = Object.keys(MEANS).flatMap((means) => Array.from({ length: MOMENTS }, (_, moment) => [means, moment]))

test.each(cases)(
  'after %s at moment %i, nothing is lost or left, and a resume finishes the run',
  async (means, moment) => {
    const random = createRandom(`${means}:${moment}`)
    const project = shopProject(FIELDS)
    const child = project.vitest(
      ['run', '--project', 'shop', ...(means === '--bail' ? ['--bail=1'] : [])],
      {},
      { detached: true },
    )
    // From the gates, with no trial set up, to the middle of the run.
    const setups = random.int(0, 3)
    await expect
      .poll(() => project.has('worker.pid') && project.setups().length >= setups, { timeout: 60_000, interval: 5 })
      .toBe(true)
    await sleep(random.int(0, 400))
    const hadStarted = project.has(`${RUN}/run.json`)
    MEANS[means](child, project)
    const { exitCode, all } = await child

    expect(exitCode).not.toBe(0)
    await expect.poll(() => [...project.leftovers(), ...project.list('containers')], CLEAN_WITHIN).toEqual([])
    if (hadStarted && ['Ctrl-C', 'SIGTERM'].includes(means))
      expect(all).toMatch(/To resume:\n.*TRIALS_RUN=run npx vitest run --project shop/)
    const finished = project.records(RUN)
    expect(finished.filter(({ success }) => !success.pass)).toEqual([])

    fs.rmSync(project.path('bail'), { force: true })
    const setUpBefore = project.setups().length
    const resumed = await project.run()
    expect(resumed.exitCode, resumed.all).toBe(0)
    expect(project.records(RUN)).toHaveLength(6)
    expect(project.records(RUN)).toEqual(expect.arrayContaining(finished))
    expect(project.setups().length - setUpBefore).toBe(6 - finished.length)
    expect([
      project.list('boxes'),
      project.list('artifacts/shop/ledger'),
      project.list('containers'),
      project.leftovers(),
    ]).toEqual([[], [], [], []])
  },
)

test('--bail stops the trials that are under way, and records nothing for them', { tags: 'slow' }, async () => {
  const project = shopProject(
    "arms: { a: {} }, tasks: [order('slow', { successCheck: () => ({ always: true }) }), order('very-slow')]",
  )
  const { exitCode } = await project.run({ TRIALS_CLAUDE: STAND_IN_AGENT, TRIALS_CONCURRENCY: '2' }, '--bail=1')
  expect([exitCode, project.records(RUN).map(({ taskId }) => taskId)]).toEqual([1, ['slow']])
  expect([project.list('boxes'), project.leftovers()]).toEqual([[], []])
})

test('--bail takes no sandbox away from a trial that is being graded, and deletes one that is being made', {
  tags: 'slow',
}, async () => {
  const project = shopProject(
    `arms: { a: {} }, tasks: [
    order('quick', { observe: async ({ stateDir }) => {
      fs.writeFileSync('observing', '')
      await until(isCancelled)
      return fs.readdirSync(stateDir)
    } }),
    order('very-slow', { setup: (context) => until(isCancelled).then(() => setup(context)) }),
    order('red', {
      observe: () => until(() => fs.existsSync('observing')),
      successCheck: () => ({ always: true }),
    }),
  ]`,
    `const until = async (isSo) => { while (!isSo()) await new Promise((resolve) => setTimeout(resolve, 10)) }
    const isCancelled = () => fs.readdirSync('${RUN}').some((name) => name.startsWith('.stop-'))`,
  )
  await project.run({ TRIALS_CLAUDE: STAND_IN_AGENT, TRIALS_CONCURRENCY: '3' }, '--bail=1')
  expect(project.record('a/quick/1').evidence.observed).toEqual(['order.json'])
  expect([project.setups().length, project.list('boxes'), project.records(RUN).length]).toEqual([3, [], 2])
})

test('no browser outlives a run whose whole group is killed', { tags: 'slow' }, async () => {
  const project = createProject({}, { experiments: [bundled('playwright')] })
  const env = { TRIALS_BROWSER: findBrowser(), TRIALS_TIERS: '2', TRIALS_CONCURRENCY: '3' }
  const child = project.vitest(['run'], env, { detached: true })
  const isBrowsing = () =>
    project
      .list('out')
      .filter((file) => file.endsWith('1.jsonl') && project.read(`out/${file}`).includes('browser_type')).length > 0
  await expect.poll(isBrowsing, { timeout: 120_000 }).toBe(true)
  expect(project.leftovers().join()).toContain('--headless')
  process.kill(-child.pid, 'SIGKILL')
  await child
  await expect.poll(project.leftovers, CLEAN_WITHIN).toEqual([])
})

test('a trial during which the process was suspended is an error', { tags: 'slow' }, async () => {
  const project = shopProject(
    "arms: { a: {} }, tasks: [order('waits-for-go', { agentEnv: () => ({ GO_FILE: process.cwd() + '/go' }) })]",
  )
  const child = project.vitest(['run'], { TRIALS_CLAUDE: STAND_IN_AGENT }, { detached: true })
  const transcript = `${RUN}/transcripts/a/waits-for-go/1.jsonl`
  await expect
    .poll(() => project.has(transcript) && project.read(transcript), { timeout: 60_000, interval: 5 })
    .toContain('init')
  process.kill(-child.pid, 'SIGSTOP')
  // The pause is what is tested: it must be longer than the 3 s that are allowed.
  await sleep(4000)
  process.kill(-child.pid, 'SIGCONT')
  project.write('go', '')
  await child
  expect(project.record('a/waits-for-go/1')).toMatchObject({
    status: 'error',
    error: expect.stringMatching(/stood still for \d+ s/),
  })
})
