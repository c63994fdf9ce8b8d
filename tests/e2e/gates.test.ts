import { expect, test } from 'vitest'
import { listenOnLoopback } from '../../src/system/process/loopback.ts'
import { RUN, shopProject } from './support/source.ts'

const SECRETS = { SHOP_TOKEN: 'shop-token-value', ADMIN_TOKEN: 'admin-token-value' }

test.each([
  [
    'overlap',
    'catalogs differ and no mode is chosen',
    "arms: { a: local({ TOOLS: 'x,y' }), b: local({ TOOLS: 'x,z' }) }",
    /Only on "a": y\nOnly on "b": z\nSet tools: 'shared'/,
  ],
  [
    'overlap',
    'servers die, do not exist or refuse the token',
    `arms: {
      a: local({ DIE_AT_START: '1' }),
      b: remote({ DIE_AT_START: '1' }),
      c: { server: stdio({ command: 'no-such-server' }) },
      d: remote({ TOKEN: 'right' }, { bearer: 'wrong' }),
    }`,
    [
      /arm "a" exited with code 3:\ncannot open the database\n/,
      /arm "b" exited with code 3:\ncannot open the database/,
      /no-such-server: .*not found\nIts command was not found/,
      /arm "d" .*HTTP 401.*\nGive it a valid "bearer"/,
    ],
  ],
  [
    'auth',
    'listing works and calling does not',
    "authCheck: { tool: 'whoami' }, arms: { a: local({ TOKEN: 'right', GIVEN_TOKEN: 'wrong' }) }",
    /whoami failed: Bad credentials/,
  ],
  [
    'environment',
    "servers get the parent's environment or the controller token",
    `controllerSecrets: ['ADMIN_TOKEN'], arms: {
      a: local(() => process.env),
      b: remote(process.env, {}, {}),
      c: local(({ secrets }) => ({ T: secrets.ADMIN_TOKEN })),
    }`,
    [/"a" can see .*TRIALS_CANARY, ANTHROPIC_CANARY/, /"b" can see .*TRIALS_CANARY/, /"c" can see ADMIN_TOKEN\./],
  ],
])('the %s gate fails when %s', async (gate, _, fields, messages) => {
  const project = shopProject(fields)
  const { exitCode, all } = await project.run(SECRETS)
  expect(exitCode).toBe(1)
  expect(all).toContain(`The ${gate} gate failed, so no trial was started.`)
  for (const message of [messages].flat()) expect(all).toMatch(message)
  expect(project.json(`artifacts/shop/${gate}.json`).pass).toBe(false)
  expect(project.json(`${RUN}/gates/${gate}.json`).pass).toBe(false)
  expect([project.setups(), project.records(RUN), project.leftovers()]).toEqual([[], [], []])
})

test('a taken port is named, and the program on it is left alone', async () => {
  let requests = 0
  const other = await listenOnLoopback((_, response) => response.end(String(++requests)))
  const project = shopProject(`arms: { a: remote({}, { url: '${other.url}/mcp' }) }`)
  const { exitCode, all } = await project.cli(['gates', 'shop'])
  await other.close()
  expect([exitCode, requests]).toEqual([1, 0])
  expect(all).toContain(`127.0.0.1:${other.port} is taken by another program.`)
})

test('a description that differs by transport is reported, breaks parity, and fails the expectation', async () => {
  const project = shopProject(
    "expect: { parity: true }, arms: { a: local(), b: remote({ DESCRIPTION: 'Gets it, over HTTP.', INSTRUCTIONS: 'Be brief.' }) }",
  )
  const { exitCode, all } = await project.run()
  expect(all).toContain('2 passed')
  expect(exitCode).toBe(1)
  expect(project.json(`${RUN}/gates/overlap.json`).details.differences).toEqual([
    'server instructions',
    'description of get_order',
  ])
  const summary = project.json(`${RUN}/summary.json`)
  expect(summary.parity).toMatchObject([{ pairs: 1, identical: 0, status: 'different' }])
  expect(summary.expectations).toMatchObject([{ status: 'failed' }])
  expect(project.read(`${RUN}/report.md`)).toContain('Gets it, over HTTP.')
})

test('a result that varies by itself is noise, until a mask covers it', { tags: 'slow' }, async () => {
  const noisy = `arms: { a: local(), b: remote() }, tasks: [task('total', { setup: (context) => {
    const world = setup(context)
    fs.writeFileSync(context.stateDir + '/order.json', JSON.stringify({ ...world.hidden, trace: 'tr' + Math.random() }))
    return world
  } })]`
  const project = shopProject(noisy)
  await project.run()
  expect(project.json(`${RUN}/summary.json`).parity).toMatchObject([{ identical: 0, status: 'noise' }])
  project.redefine(`${noisy}, masks: [/tr0[.\\d]+/]`)
  await project.run({ TRIALS_RUN: 'masked' })
  expect(project.json('out/shop/masked/summary.json').parity).toMatchObject([{ identical: 1 }])
})

test("tools: 'own' gives each arm the whole catalog that its agent is served", async () => {
  const project = shopProject(
    "tools: 'own', arms: { old: local({ TOOLS: 'get_order' }), new: local({ TOOLS: 'get_order', ONLY_FOR_CLAUDE: 'refund' }) }",
  )
  const { exitCode, stdout } = await project.cli(['gates', 'experiment.ts', '--json'])
  expect(exitCode).toBe(0)
  const { details } = JSON.parse(stdout).shop.find(({ gate }) => gate === 'arms')
  expect(details.old.loaded).toEqual(['Read', 'Write', 'mcp__shop__get_order'])
  expect(details.new.loaded).toEqual(['Read', 'Write', 'mcp__shop__get_order', 'mcp__shop__refund'])
})
