import { once } from 'node:events'
import { execa } from 'execa'
import { expect, onTestFinished, test } from 'vitest'
import { sandboxName } from '../../experiments/github/provisioner/names.ts'
import { AGENT, CONTROLLER, startLiveStandIns } from '../experiments/github/live-stand-ins.ts'
import { SERVER } from '../fixtures/github/mcp-server.ts'
import { as, send } from '../fixtures/github/stand-in.ts'
import { bundled, createProject } from './support/project.ts'

const RUN = 'out/github/run'

/** A project whose `live` back end reaches stand-ins for the API, the hosted endpoint and `docker`. */
async function startLive(options = {}) {
  const { github, docker, env } = await startLiveStandIns(options)
  const hosted = execa(process.execPath, [SERVER, 'http', '--port', '0'], {
    env: { GITHUB_HOST: github.url },
    extendEnv: false,
    reject: false,
  })
  onTestFinished(async () => {
    hosted.kill()
    await hosted
  })
  const [announcement] = await once(hosted.stdout, 'data')
  const settings = { ...env, GITHUB_MCP_URL: String(announcement).trim().split(' ').at(-1), TRIALS_N: '1' }
  const project = createProject({}, { experiments: [bundled('github')] })
  return {
    ...{ github, docker, project },
    cli: (...args) => project.cli(args, settings),
    run: (more = {}) => project.vitest(['run'], { ...settings, ...more }),
  }
}

test('the whole matrix passes under an organisation, with every fault on', { tags: 'slow' }, async () => {
  const { github, docker, project, run } = await startLive()
  github.setFaults({
    staleReads: 3,
    lateLabels: true,
    refusals: [
      { kind: 'secondary-limit', status: 403, match: /^POST/, every: 25, times: 1 },
      { kind: 'secondary-limit', status: 429, match: /^DELETE/, every: 9, times: 1 },
      { kind: 'primary-limit', match: /^GET/, every: 400, times: 1 },
      { kind: 'lost-reply', match: /^(POST|PUT|PATCH|DELETE)/, every: 7 },
      { kind: 'server-error', every: 19 },
    ].map((refusal) => ({ ...refusal, token: CONTROLLER })),
  })
  const { exitCode, all } = await run({ GITHUB_SANDBOX_OWNER: 'acme' })
  expect(exitCode, all).toBe(0)
  expect(github.struck()).toMatchObject({ 'secondary-limit': 2, 'primary-limit': 1 })
  expect(Math.min(github.struck()['lost-reply'], github.struck()['server-error'])).toBeGreaterThan(15)

  const records = project.records(RUN)
  expect(records).toHaveLength(25)
  for (const { arm, taskId, status, success } of records) {
    expect([status, success.pass], `${taskId} on ${arm}`).toEqual(['completed', arm !== 'baseline'])
  }
  expect(all).toMatch(/The sandboxes of 25 trials take up to \d+ writes/)
  expect(project.read(`${RUN}/report.md`)).toContain('These arms differ in server code as well as in transport')

  const starts = docker.log().filter(({ command }) => command === 'run')
  const names = starts.map(({ args }) => args[args.indexOf('--name') + 1])
  expect(names.length).toBeGreaterThan(9)
  for (const name of names) expect(name).toMatch(/^vitest-trials-[0-9a-f]{16}-\d+$/)
  const given = ['GITHUB_PERSONAL_ACCESS_TOKEN', 'GITHUB_HOST', 'GITHUB_TOOLSETS']
  expect(starts.map(({ passed }) => passed).filter(({ length }) => length !== 3)).toEqual([
    [...given, 'HARMLESS_TOKEN'],
  ])

  expect({ containers: docker.containers(), repositories: github.repositories(), others: project.leftovers() }).toEqual(
    {
      containers: [],
      repositories: [],
      others: [],
    },
  )
  expect(project.list('artifacts/github/ledger')).toEqual([])
  const files = ['out', 'artifacts', 'tmp'].flatMap((dir) => project.list(dir).map((file) => `${dir}/${file}`))
  const texts = { ...Object.fromEntries(files.map((file) => [file, project.read(file)])), all }
  texts.arguments = JSON.stringify(docker.log())
  expect(Object.keys(texts).filter((name) => [AGENT, CONTROLLER].some((token) => texts[name].includes(token)))).toEqual(
    [],
  )
})

test("a rate limit on the agent's server is an error on both arms, and a resumed run mends it", {
  tags: 'slow',
}, async () => {
  const { github, project, run } = await startLive()
  const only = { TRIALS_TASKS: 'tier1_issue_triage', TRIALS_ARMS: 'local-stdio,remote-http', TRIALS_RETRIES: '0' }
  // The run tries the token on a repository of its own first.
  const probe = sandboxName('', 'probe').slice(-18, -9)
  const limit = { kind: 'secondary-limit', token: AGENT, match: RegExp(`^GET (?!.*${probe}).*issues$`), seconds: 600 }
  github.setFaults({ refusals: [limit] })
  expect((await run(only)).exitCode).toBe(1)
  const error = {
    status: 'error',
    error: expect.stringContaining("rate-limited or down during the agent's list_issues"),
  }
  expect(project.records(RUN)).toMatchObject([error, error])

  github.setFaults({})
  const { exitCode, all } = await run(only)
  expect(exitCode, all).toBe(0)
  expect(project.records(RUN).map(({ success }) => success.pass)).toEqual([true, true])
  expect(github.repositories()).toEqual([])
})

test('a rejected token stops the run before any repository is made, by name and not by value', {
  tags: 'slow',
}, async () => {
  const { github, project, run } = await startLive()
  const { exitCode, all } = await run({ GITHUB_AGENT_TOKEN: 'ghp_expired_long_ago' })
  expect(exitCode).toBe(1)
  expect(all).toContain('GitHub rejected GITHUB_AGENT_TOKEN')
  expect(all).not.toContain('ghp_expired_long_ago')
  expect([github.mutations(), project.records(RUN)]).toEqual([[], []])
})

test("the permission probe's repository stays in the ledger until it is deleted", { tags: 'slow' }, async () => {
  const { github, project, cli } = await startLive()
  github.setFaults({ refusals: [{ kind: 'server-error', match: /^DELETE/ }] })
  expect((await cli('gates', 'github')).all).toContain('could not delete')
  const ledger = () =>
    project.list('artifacts/github/ledger').map((name) => project.json(`artifacts/github/ledger/${name}`).id)
  expect(github.repositories()).toHaveLength(1)
  expect(ledger()).toEqual(github.repositories())

  // It is new, and would be spared if the ledger did not know it.
  github.setFaults({})
  await cli('sweep', 'github', '--delete')
  expect([github.repositories(), ledger()]).toEqual([[], []])
})

test('the sweep deletes a leftover sandbox, and nothing else of the owner', async () => {
  const { github, cli } = await startLive()
  const add = (name, description) => send(github, 'POST /user/repos', { name, description }, as(CONTROLLER))
  await add('vitest-trials-left', 'A practice project [vitest-trials sandbox]')
  await add('vitest-trials-docs', 'Not a sandbox')
  const { exitCode, all } = await cli('sweep', 'github', '--delete')
  expect(exitCode, all).toBe(0)
  expect(github.repositories()).toEqual(['octo/vitest-trials-docs'])
})
