import { describe, expect, test } from 'vitest'
import { readHosts } from '../../../experiments/github/back-ends/live/hosts.ts'
import { startLive } from '../../../experiments/github/back-ends/live/live.ts'
import { openAccount } from '../../../experiments/github/back-ends/live/tokens.ts'
import { createApi } from '../../../experiments/github/provisioner/api.ts'
import { AGENT, CONTROLLER, startLiveStandIns, WRITING } from './live-stand-ins.ts'

const BOTH = ['local-stdio', 'remote-http'].map((arm) => ({ arm, taskId: 'tier2_issue_create' }))
const READING = { contents: 'read', issues: 'read', pull_requests: 'read' }

async function start(env, trials = BOTH, claim = () => () => {}) {
  const notes = []
  const secrets = {}
  const addSecret = (name, value, { controller }) => Object.assign(secrets, { [name]: { value, controller } })
  const backEnd = await startLive({
    env,
    trials,
    claim,
    addSecret,
    note: (text, options) => notes.push({ text, ...options }),
  })
  return { backEnd, notes, secrets }
}

const made = (github) => github.mutations().filter(({ status }) => status === 201)

describe('before any repository is made, it refuses', () => {
  test.each([
    [{ GITHUB_CONTROLLER_TOKEN: undefined }, 'TRIALS_GITHUB=live needs GITHUB_CONTROLLER_TOKEN.'],
    [{ GITHUB_AGENT_TOKEN: ' ' }, 'TRIALS_GITHUB=live needs GITHUB_AGENT_TOKEN.'],
    [{ GITHUB_SANDBOX_OWNER: '' }, 'TRIALS_GITHUB=live needs GITHUB_SANDBOX_OWNER.'],
    [{ GITHUB_CONTROLLER_TOKEN: 'ghp_expired' }, 'GitHub rejected GITHUB_CONTROLLER_TOKEN.'],
    [{ GITHUB_AGENT_TOKEN: 'ghp_expired' }, 'GitHub rejected GITHUB_AGENT_TOKEN.'],
    [{ GITHUB_AGENT_TOKEN: `Bearer ${AGENT}` }, 'GITHUB_AGENT_TOKEN holds characters that no token has.'],
    [{ GITHUB_AGENT_TOKEN: `${CONTROLLER}\n` }, 'GITHUB_CONTROLLER_TOKEN and GITHUB_AGENT_TOKEN are the same token'],
    [{ GITHUB_SANDBOX_OWNER: 'nobody' }, 'GITHUB_SANDBOX_OWNER is "nobody", which is no user or organisation'],
    [{ GITHUB_MCP_URL: undefined }, 'GitHub hosts no MCP server for this GITHUB_HOST. Set GITHUB_MCP_URL'],
    [{ GITHUB_MCP_DOCKER: './no-docker-here' }, /needs Docker, and found no \/.*no-docker-here.*GITHUB_MCP_DOCKER/],
    [{ GITHUB_MCP_IMAGE: 'nothing:1' }, 'Docker could not pull nothing:1. Check GITHUB_MCP_IMAGE.\nmanifest unknown'],
  ])('%j', async (change, message) => {
    const { github, env } = await startLiveStandIns()
    await expect(start({ ...env, ...change })).rejects.toThrow(message)
    expect(github.mutations()).toEqual([])
  })

  test("an owner who is another user than the token's", async () => {
    const { github } = await startLiveStandIns()
    await expect(openAccount(createApi(github.url, CONTROLLER), 'octo', 'mona')).rejects.toThrow(
      'GITHUB_SANDBOX_OWNER is the user octo, but GITHUB_CONTROLLER_TOKEN belongs to mona.',
    )
  })

  test('a Docker client without an engine', async () => {
    const { github, docker, env } = await startLiveStandIns()
    docker.stop()
    await expect(start(env)).rejects.toThrow(/No Docker engine answered.*DOCKER_HOST.*Cannot connect/s)
    expect(github.mutations()).toEqual([])
  })

  test.each([
    [{ [CONTROLLER]: 'repo, gist' }, 'GITHUB_CONTROLLER_TOKEN is a classic token that lacks the scope delete_repo.'],
    [{ [AGENT]: 'public_repo' }, 'GITHUB_AGENT_TOKEN is a classic token that lacks the scope repo.'],
  ])('a classic token without a scope (%#)', async (classicScopes, message) => {
    const { github, env } = await startLiveStandIns({ classicScopes })
    await expect(start(env)).rejects.toThrow(message)
    expect(github.mutations()).toEqual([])
  })

  test.each(['octo', 'acme'])('a controller token that may not make repositories under %s', async (owner) => {
    const { github, env } = await startLiveStandIns({ tokens: { [CONTROLLER]: WRITING } })
    await expect(start({ ...env, GITHUB_SANDBOX_OWNER: owner })).rejects.toThrow(
      `GITHUB_CONTROLLER_TOKEN may not make repositories under ${owner}. It needs Administration: write.`,
    )
    expect(made(github)).toEqual([])
  })
})

describe('permissions on a repository are tried on one that is deleted at once', () => {
  test.each([
    [{ [AGENT]: READING }, 'GITHUB_AGENT_TOKEN lacks Contents: write, Issues: write, Pull requests: write.'],
    [{ [AGENT]: { ...WRITING, issues: undefined } }, 'GITHUB_AGENT_TOKEN lacks Issues: write.'],
    [
      { [CONTROLLER]: { ...WRITING, administration: 'write', pull_requests: 'read' } },
      'GITHUB_CONTROLLER_TOKEN lacks Pull requests: write.',
    ],
  ])('and a missing one is named (%#)', async (tokens, message) => {
    const { github, env } = await startLiveStandIns({ tokens })
    await expect(start(env)).rejects.toThrow(new Error(message))
    expect(made(github)).toHaveLength(1)
    expect(github.repositories()).toEqual([])
  })

  test('and tasks that only read need no more than that', async () => {
    const reading = [{ arm: 'remote-http', taskId: 'tier1_issue_triage' }]
    await start((await startLiveStandIns({ tokens: { [AGENT]: READING } })).env, reading)
    const { env } = await startLiveStandIns({ tokens: { [AGENT]: { contents: 'read' } } })
    await expect(start(env, reading)).rejects.toThrow('GITHUB_AGENT_TOKEN lacks Issues: read, Pull requests: read.')
  })

  test('and neither lag nor a 5xx is taken for a missing one', async () => {
    const { github, env } = await startLiveStandIns()
    github.setFaults({ staleReads: 3, refusals: [{ kind: 'server-error', every: 3 }] })
    await start(env)
    expect(github.repositories()).toEqual([])
  })

  test.each([403, 422])('and a "too quickly" with status %i is waited out', async (status) => {
    const { github, env } = await startLiveStandIns({ tokens: { [AGENT]: { ...WRITING, issues: 'read' } } })
    const refusals = [/repos$/, /issues$/].map((path) => RegExp(`^POST .*${path.source}`))
    github.setFaults({
      refusals: refusals.map((match) => ({ kind: 'too-quickly', status, match, every: 2, times: 1 })),
    })
    await expect(start(env)).rejects.toThrow(new Error('GITHUB_AGENT_TOKEN lacks Issues: write.'))
    expect(github.struck()).toEqual({ 'too-quickly': 2 })
  })
})

test('both arms ask for the same toolsets', async () => {
  const { backEnd } = await start((await startLiveStandIns()).env)
  const { GITHUB_TOOLSETS } = backEnd.stdio('/state').env
  expect(GITHUB_TOOLSETS).toContain('repos,issues,pull_requests')
  expect(backEnd.http().headers).toEqual({ 'X-MCP-Toolsets': GITHUB_TOOLSETS })
})

test('a good start pulls the pinned image, and says what the run will take and mean', async () => {
  const { docker, env } = await startLiveStandIns({ classicScopes: { [CONTROLLER]: 'delete_repo, repo' } })
  const { backEnd, notes, secrets } = await start({ ...env, GITHUB_SANDBOX_OWNER: 'ACME' })
  expect(docker.log().at(-1)).toEqual({
    command: 'pull',
    args: ['ghcr.io/github/github-mcp-server@sha256:e3816a476a977cfb836e7d221510011436c654d11861db66ecfd826601aba6a4'],
  })
  expect(backEnd.account).toMatchObject({ login: 'acme', isOrganization: true })
  expect(secrets).toEqual({
    GITHUB_CONTROLLER_TOKEN: { value: CONTROLLER, controller: true },
    GITHUB_AGENT_TOKEN: { value: AGENT, controller: false },
  })
  expect(notes).toEqual([
    { text: expect.stringContaining('The sandboxes of 2 trials take up to 12 writes.') },
    { text: expect.stringContaining('These arms differ in server code as well as in transport'), report: true },
  ])
})

test('a sweep needs only the controller token, and makes nothing', async () => {
  const { github, docker, env } = await startLiveStandIns()
  docker.stop()
  const { backEnd } = await start({ ...env, GITHUB_AGENT_TOKEN: undefined, GITHUB_MCP_URL: undefined }, [])
  expect(await backEnd.account.listSandboxes()).toEqual([])
  expect(github.mutations()).toEqual([])
})

test('a job that has the overlap already needs Docker only for local-stdio', async () => {
  const { docker, env } = await startLiveStandIns()
  docker.stop()
  await start({ ...env, TRIALS_OVERLAP: 'overlap.json' }, BOTH.slice(1))
  await expect(start(env, BOTH.slice(1))).rejects.toThrow('No Docker engine answered')
})

describe('hosts', () => {
  test.each([
    [undefined, 'https://api.github.com', 'https://api.githubcopilot.com/mcp/'],
    ['https://github.com/', 'https://api.github.com', 'https://api.githubcopilot.com/mcp/'],
    ['https://acme.ghe.com', 'https://api.acme.ghe.com', 'https://copilot-api.acme.ghe.com/mcp'],
    ['https://git.example:8443/', 'https://git.example:8443/api/v3', null],
  ])('%s has its API at %s and its endpoint at %s', (GITHUB_HOST, restUrl, mcpUrl) => {
    expect(readHosts({ GITHUB_HOST })).toMatchObject({ restUrl, mcpUrl })
  })

  test.each(['git.example', 'http://git.example', 'https://me:secret@git.example'])('%s is refused', (url) => {
    expect(() => readHosts({ GITHUB_HOST: url })).toThrow('GITHUB_HOST must be an https:// address')
    expect(() => readHosts({ GITHUB_MCP_URL: url })).toThrow('GITHUB_MCP_URL must be an https:// address')
  })
})
