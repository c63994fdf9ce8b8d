import { describe, expect, test } from 'vitest'
import { sandboxName } from '../../../experiments/github/provisioner/names.ts'
import { LOOPBACK_PACE } from '../../../experiments/github/provisioner/pace.ts'
import { createRepository, repositories } from '../../../experiments/github/provisioner/sandbox.ts'
import { takeSnapshot } from '../../../experiments/github/provisioner/snapshot.ts'
import { issueCreate } from '../../../experiments/github/tasks/issue-create.ts'
import { AGENT, createRepo, send, startForTest } from '../../fixtures/github/stand-in.ts'
import { accountOn, contextFor, setUp } from './world.ts'

const { seed, armHash } = contextFor({})
const NAME = sandboxName(`demo:${seed}`, armHash)
const MARKER = '[ref 7c41-e9b2]'
const OLD_MARKER = '[vitest-trials sandbox]'
const make = (context) => createRepository(context, 'demo', { files: { 'README.md': 'New' } })
const statuses = (github) => github.mutations().map(({ status }) => status)

describe.each(['octo', 'acme'])('under %s', (owner) => {
  test('a sandbox is private, marked, and takes two writes', async () => {
    const github = await startForTest()
    await make(contextFor(accountOn(github, { owner })))
    expect((await send(github, `GET /repos/${owner}/${NAME}`)).body).toMatchObject({
      private: true,
      description: `Tools for survey data ${MARKER}`,
    })
    expect(statuses(github)).toEqual([201, 201])
  })

  test('the list covers every page, and only what has both our name and our marker, of today or of old', async () => {
    const github = await startForTest()
    const paths = { octo: 'POST /user/repos', acme: 'POST /orgs/acme/repos' }
    const add = (name, description, where = owner) => send(github, paths[where], { name, description, private: true })
    const names = Array.from({ length: 105 }, (_, index) => sandboxName(`${index}`, 'arm')).sort()
    for (const name of names) await add(name, `Ours ${MARKER}`)
    await add('vitest-trials-old', `Ours ${OLD_MARKER}`)
    await add(sandboxName('unmarked', 'arm'), 'The name alone')
    await add('field-notes-123456789-123456789123456789', `A wrong checksum ${MARKER}`)
    await add('vitest-trials-docs', 'The prefix alone')
    await add('vitest-trials-bare', null)
    await add('notes', `The marker alone ${MARKER}`)
    await add(sandboxName('elsewhere', 'arm'), `Another owner's ${MARKER}`, owner === 'octo' ? 'acme' : 'octo')

    const listed = await repositories.list(contextFor(accountOn(github, { owner })))
    expect(listed.map(({ id }) => id)).toEqual([...names, 'vitest-trials-old'].map((name) => `${owner}/${name}`))
    expect(listed[0].createdAt).toBe((await send(github, `GET /repos/${listed[0].id}`)).body.created_at)
  })
})

test('deleting spares a repository without the marker or the prefix, and accepts a missing one', async () => {
  const github = await startForTest()
  const context = contextFor(accountOn(github))
  await createRepo(github, 'vitest-trials-docs')
  await createRepo(github, 'notes', { description: MARKER })
  await make(context)
  await expect(repositories.delete('octo/vitest-trials-docs', context)).rejects.toThrow('was left alone')
  await expect(repositories.delete('octo/notes', context)).rejects.toThrow('was left alone')
  await repositories.delete(`octo/${NAME}`, context)
  await repositories.delete(`octo/${NAME}`, context)
  expect(github.repositories()).toEqual(['octo/notes', 'octo/vitest-trials-docs'])
})

describe('a name clash', () => {
  test.each([
    ['a sandbox that the ledger does not know', MARKER, false, 0],
    ['one that reads do not show yet', MARKER, false, 5],
    ['a repository without the marker, whatever the ledger says', 'Mine', true, 0],
  ])('with %s is an error that names the sweep', async (_, description, isLeftover, staleReads) => {
    const github = await startForTest()
    github.setFaults({ staleReads })
    await createRepo(github, NAME, { description })
    const context = contextFor(accountOn(github), { isLeftover })
    await expect(make(context)).rejects.toThrow(/exists already.*npx vitest-trials sweep github/s)
    expect(context.claims).toEqual([{ id: `octo/${NAME}`, disowned: true }])
    expect(github.repositories()).toEqual([`octo/${NAME}`])
  })

  test("with this trial's leftover gives a fresh repository", async () => {
    const github = await startForTest()
    await (await createRepo(github, NAME, { description: MARKER })).must('POST /issues', { title: 'Left over' })
    github.setFaults({ staleReads: 3 })
    const repository = await make(contextFor(accountOn(github), { isLeftover: true }))
    expect((await takeSnapshot(repository)).issues).toEqual([])
  })
})

describe('a refusal', () => {
  test.each([
    ['secondary-limit', 403, false],
    ['secondary-limit', 429, false],
    ['secondary-limit', 403, true],
    ['primary-limit', 403, false],
    ['primary-limit', 429, false],
  ])('by a %s with %i (silent: %s) is waited out, with no write sent too early', async (kind, status, silent) => {
    const github = await startForTest()
    github.setFaults({ refusals: [{ kind, status, silent, match: /^PUT/, times: 1, seconds: silent ? 0.5 : 1 }] })
    await make(contextFor(accountOn(github)))
    expect(statuses(github)).toEqual([201, status, 201])
  })

  test('by a limit that lasts an hour is an error, and nothing more is sent', async () => {
    const github = await startForTest()
    const account = accountOn(github)
    github.setFaults({ refusals: [{ kind: 'primary-limit', match: /^POST/, seconds: 3600 }] })
    await expect(account.create('one', '')).rejects.toThrow(/rate limit lasts until 20.*Resume the run/)
    await expect(account.create('two', '')).rejects.toThrow('rate limit lasts until')
    expect(statuses(github)).toEqual([403])
  })

  test('for a missing permission is not repeated', async () => {
    const github = await startForTest()
    await expect(make(contextFor(accountOn(github, { token: AGENT })))).rejects.toThrow('Resource not accessible')
    expect(statuses(github)).toEqual([403])
  })

  test('by a 5xx that lasts is given up after six tries', async () => {
    const github = await startForTest()
    github.setFaults({ refusals: [{ kind: 'server-error' }] })
    await expect(make(contextFor(accountOn(github)))).rejects.toThrow('Server Error')
    expect(github.struck()).toEqual({ 'server-error': 6 })
  })
})

describe('an issue whose POST answers 502', () => {
  const open = async (kind, staleReads) => {
    const github = await startForTest()
    const repository = await make(contextFor(accountOn(github)))
    github.setFaults({ staleReads, refusals: [{ kind, match: /^POST .*issues$/, times: 1 }] })
    const numbers = await repository.addIssues(['One', 'Two'].map((title) => ({ title, body: '' })))
    return { numbers, titles: (await takeSnapshot(repository)).issues.map(({ title }) => title) }
  }

  test.each(['server-error', 'lost-reply'])('is opened once after a %s', async (kind) => {
    expect(await open(kind, 5)).toEqual({ numbers: [1, 2], titles: ['One', 'Two'] })
  })

  test('is an error, and never a world with a copy, when reads hide it for too long', async () => {
    await expect(open('lost-reply', 30)).rejects.toThrow('GitHub gave the number 2 where 1 was due')
  })
})

describe('reads that lag', () => {
  test('are given up on, with an error', async () => {
    const github = await startForTest()
    github.setFaults({ staleReads: 1000 })
    const account = accountOn(github, { pace: { ...LOOPBACK_PACE, polls: 4 } })
    await expect(make(contextFor(account))).rejects.toThrow('GitHub still did not show README.md after 4 looks.')
  })

  test('do not fail an agent whose server says that it opened the issue', async () => {
    const github = await startForTest()
    const { given, rest, call, grade } = await setUp(github, issueCreate)
    // Enough for several whole snapshots in a row to agree on the old state.
    github.setFaults({ staleReads: 40 })
    const { html_url } = await rest('POST /issues', { title: given.title, body: given.phrase, labels: given.labels })
    call('issue_write', given, { text: JSON.stringify({ id: '1', url: html_url }) })
    expect((await grade()).failed).toEqual([])
  })
})

test("an organisation's own set of default labels is accepted once it stays the same", async () => {
  const github = await startForTest()
  const account = accountOn(github)
  const create = account.create.bind(account)
  account.create = async (...args) => {
    const repository = await create(...args)
    await send(github, `DELETE /repos/octo/${NAME}/labels/wontfix`)
    return repository
  }
  expect((await takeSnapshot(await make(contextFor(account)))).labels).toHaveLength(8)
})
