import { describe, expect, onTestFinished, test } from 'vitest'
import { requireNoOutage } from '../../../experiments/github/outage.ts'
import { startServers } from '../../fixtures/github/mcp-server.ts'
import { connectOfficial, official } from '../../fixtures/github/official.ts'
import { AGENT, createRepo } from '../../fixtures/github/stand-in.ts'

const judge = (text, isError = true, call = {}) =>
  requireNoOutage({ toolCalls: [{ tool: 'get_me', underTest: true, input: {}, ...call, result: { isError, text } }] })

test("the hosted endpoint's own 429 is an outage", () => {
  expect(() => judge('Error POSTing to endpoint: too many requests')).toThrow('rate-limited or down')
})

test.each([
  'failed to create issue: POST /repos/octo/demo/issues: 422 Validation Failed [{Message:was submitted too quickly}]',
  'POST /user/repos: 403 You have created too many repositories, too quickly. Please try again later.',
])('a limit on making things is an outage: %s', (text) => {
  expect(() => judge(text)).toThrow('rate-limited or down')
})

test("the agent's own mistakes, and content that speaks of limits, are not", () => {
  expect(judge('GET /repos/octo/demo/issues/502 failed: 404 Not Found')).toBeUndefined()
  expect(judge('POST /repos/octo/demo/pulls failed: 403 Resource not accessible')).toBeUndefined()
  expect(judge('{"title":"API rate limit exceeded: 502"}', false)).toBeUndefined()
  expect(judge('No such file: API rate limit.md', true, { underTest: false })).toBeUndefined()
  const nearMiss = { tool: 'get_file_contents', input: { path: 'a.js' } }
  expect(judge('Found matching files: ["src/a.js"]', false, nearMiss)).toBeUndefined()
})

const CALLS = [
  ['get_file_contents', { path: 'README.md' }],
  ['get_file_contents', { path: 'README.md' }, /contents/],
  ['search_repositories', { query: 'demo' }],
  ['list_issues', {}],
  ['issue_read', { method: 'get', issue_number: 1 }],
  ['pull_request_read', { method: 'get_diff', pullNumber: 1 }],
  ['issue_write', { method: 'create', title: 'New' }],
  ['issue_write', { method: 'update', issue_number: 1, state: 'closed' }, /graphql/],
  ['add_issue_comment', { issue_number: 1, body: 'Text' }],
  ['create_branch', { branch: 'new' }, /^POST/],
  ['create_or_update_file', { branch: 'main', path: 'new', content: 'x', message: 'Add' }, /^PUT/],
  ['create_pull_request', { title: 'New', head: 'new', base: 'main' }],
]

describe.each(['stand-in', 'official'])('through the %s server', (which) => {
  test.skipIf(which === 'official' && !official).each(['secondary-limit', 'primary-limit', 'server-error'])(
    'a %s shows in every tool that the tasks need',
    async (kind) => {
      const { github, connect, close } = await startServers()
      onTestFinished(close)
      const repo = await createRepo(github)
      await repo.must('POST /issues', { title: 'One' })
      const shared = which === 'stand-in' && (await connect('stdio'))
      for (const [name, args, match] of CALLS) {
        // GitHub's server remembers a limit, and would refuse the next call without asking.
        const client = shared || (await connectOfficial(github, AGENT))
        github.setFaults({ refusals: [{ kind, match, token: AGENT, seconds: 600 }] })
        const result = await client
          .callTool({ name, arguments: { owner: 'octo', repo: repo.name, ...args } })
          .catch((error) => ({ isError: true, content: [{ text: error.message }] }))
        if (!shared) await client.close()
        const { text } = result.content[0]
        expect
          .soft(() => judge(text, result.isError === true, { tool: name, input: args }), `${name} ${text}`)
          .toThrow('rate-limited or down')
      }
    },
  )
})
