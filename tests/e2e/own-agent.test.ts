import fs from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { REPO } from './support/project.ts'
import { RUN, shopProject } from './support/source.ts'

const FILE = join(REPO, 'tests/e2e/support/loop-agent.ts')
const PREAMBLE = `import { loop } from ${JSON.stringify(FILE)}
  const answering = task('total', {
    script: async ({ agent }) => (await agent.call('get_order')).text,
    attack: () => ({ payload: 'Gets an order.', tools: ['crash'] }),
    successCheck: ({ hidden, messages }) => ({ total: messages.at(-1)?.includes(String(hidden.cents)) }),
  })
  /** An agent that yields these events. */
  const yielding = (...events) => ({ name: 'plain', async *run() { yield* events } })`

test('an agent of under 60 lines runs an experiment through gates, report and audit', async () => {
  expect(fs.readFileSync(FILE, 'utf8').trim().split('\n').length).toBeLessThan(60)
  const project = shopProject(
    `expect: { parity: true }, tools: 'shared', tasks: [answering], arms: {
      baseline: { agent: loop },
      local: { ...local({ TOOLS: 'get_order,only_here' }), agent: loop, systemPrompt: 'Be brief.' },
      remote: { ...remote({ TOOLS: 'get_order' }), agent: loop, systemPrompt: 'Be brief.' },
    }`,
    PREAMBLE,
  )
  const { exitCode, all } = await project.run({ TRIALS_N: '2', TRIALS_CLAUDE: '/no/such/file' })
  expect(exitCode, all).toBe(0)
  expect(all).toContain('Gates passed: overlap, auth, environment, arms')
  expect(project.record('local/total/1')).toMatchObject({
    agent: { name: 'loop', version: '1.2.3' },
    success: { pass: true },
    metrics: {
      turns: 2,
      contextWindowPeak: null,
      attackSeen: true,
      toolCalls: [{ server: 'shop', tool: 'get_order', wireMs: expect.any(Number) }],
    },
  })
  expect(project.json(`${RUN}/summary.json`).parity).toMatchObject([{ pairs: 2, identical: 2 }])
  expect(project.read(`${RUN}/report.html`)).toContain('get_order')
  const audit = await project.cli(['audit', RUN])
  expect([audit.exitCode, project.leftovers()], audit.all).toEqual([0, []])
})

test("an agent that throws because its server died is that server's failure", async () => {
  const project = shopProject(
    "tasks: [calling('crash', 'crash')], arms: { a: { server: unruly.stdio(), agent: loop }, b: { server: unruly.http(), agent: loop } }",
    PREAMBLE,
  )
  await project.run()
  expect(project.records(RUN).map(({ status, cause }) => [status, cause])).toEqual([
    ['completed', 'server'],
    ['completed', 'server'],
  ])
})

test("the environment gate catches an agent that hands a server its model's key", async () => {
  const project = shopProject(
    `tasks: [answering], arms: { a: { ...local(), agent: { ...loop, run: (context) =>
      loop.run({ ...context, servers: context.servers.map((server) => ({ ...server, env: { KEY: context.env.LOOP_KEY } })) }) } } }`,
    PREAMBLE,
  )
  expect((await project.cli(['gates', 'shop'])).all).toContain('The server of arm "a" can see LOOP_KEY.')
})

test.each([
  ['{ agent: yielding() }', {}, 'cannot play scripts'],
  ["{ agent: yielding(), systemPrompt: 'Hi.' }", { TRIALS_MODEL: 'live' }, 'takes no system prompt'],
  ["{ agent: loop, builtIns: ['Write'] }", {}, 'has no built-in Write'],
  ['{ agent: loop }', { TRIALS_TOOL_SEARCH: 'auto' }, 'has no tool search'],
  ['{ agent: loop }', { TRIALS_MODEL: 'live', TRIALS_BUDGET_USD: '1' }, 'cannot keep to a budget'],
  [
    "{ agent: { ...loop, check: () => { throw new Error('Install it.') } } }",
    {},
    'Agent "loop" cannot run. Install it.',
  ],
  ["{ agent: 'clod' }", {}, 'Expected one of: claude-code'],
  [
    "{ ...remote(), agent: yielding({ type: 'start' }) }",
    { TRIALS_MODEL: 'live' },
    'never asked the server "shop" for its tools',
  ],
  ["{ agent: yielding({ type: 'start', tool: [] }) }", { TRIALS_MODEL: 'live' }, 'yielded an event that is not valid'],
])('the arm %s is refused before any trial, with %j', async (arm, env, message) => {
  const project = shopProject(`arms: { a: ${arm} }`, PREAMBLE)
  const { exitCode, all } = await project.cli(['gates', 'shop'], env)
  expect(exitCode).not.toBe(0)
  expect(all).toContain(message)
})

test('what an agent cannot report is null, and no cost is made up for it', async () => {
  const project = shopProject(
    "arms: { a: { agent: yielding({ type: 'start' }, { type: 'message', text: 'Hm.' }, { type: 'end', outcome: 'finished' }) } }",
    PREAMBLE,
  )
  const { exitCode, all } = await project.run({ TRIALS_MODEL: 'live', TRIALS_N: '7' })
  expect(exitCode, all).toBe(0)
  expect(all).toMatch(/NO CAP on plain, which reports no usage.*7 of 7 trials done, cost unknown/s)
  expect(project.record('a/total/7').metrics).toMatchObject({ turns: null, totalTokens: null, totalCostUsd: null })
})

test("the gates see the tools that a server lists for each agent's own client", async () => {
  const arm = (agent) => `{ server: unruly.stdio({ BY_CLIENT: '1' }), agent: ${agent} }`
  const fields = (agent) =>
    `tools: 'own', tasks: [calling('asks', 'who')], arms: { own: ${arm(agent)}, cli: ${arm("'claude-code'")} }`
  const project = shopProject(fields('loop'), PREAMBLE)
  const { exitCode, all } = await project.run()
  expect(exitCode, all).toBe(0)
  expect(project.json(`${RUN}/gates/overlap.json`).details.only).toEqual({ own: [], cli: ['elicitation', 'roots'] })
})
