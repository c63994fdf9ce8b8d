import { describe, expect, test } from 'vitest'
import { official } from '../fixtures/github/official.ts'
import { bundled, createProject } from './support/project.ts'

const RUN = 'out/github/run'
const settings = { TRIALS_GITHUB: 'official', TRIALS_N: '1' }

test('without the binary, the run stops and says where to get it', async () => {
  const project = createProject({}, { experiments: [bundled('github')] })
  const { exitCode, all } = await project.vitest(['run'], { ...settings, GITHUB_MCP_SERVER: './no-server' })
  expect(exitCode).toBe(1)
  expect(all).toContain(`found no GITHUB_MCP_SERVER (${project.path('no-server')})`)
  expect(all).toContain('https://github.com/github/github-mcp-server/releases')
  expect(project.records(RUN)).toEqual([])
})

describe.skipIf(!official)("on GitHub's own server", () => {
  const env = { ...settings, GITHUB_MCP_SERVER: official?.command }

  test('the ten study tasks pass on both transports, with the same model input', async () => {
    const project = createProject({}, { experiments: [bundled('github')] })
    const { exitCode, all } = await project.vitest(['run'], env)
    expect(exitCode, all).toBe(0)

    const records = project.records(RUN)
    const passed = (arm) => records.filter((record) => record.arm === arm).map(({ success }) => success.pass)
    expect(new Set(records.map(({ taskId }) => taskId)).size).toBe(10)
    expect(passed('baseline')).toEqual(Array(7).fill(false))
    expect(passed('local-stdio')).toEqual(Array(9).fill(true))
    expect(passed('remote-http')).toEqual(Array(9).fill(true))
    expect(project.json(`${RUN}/summary.json`).parity.map(({ identical }) => identical)).toEqual(Array(8).fill(1))
    expect(project.read(`${RUN}/report.md`)).toContain(`Both arms ran GitHub's MCP server ${official.version}`)
    expect(project.leftovers()).toEqual([])
  })

  // The server sends this failure as a protocol error, which must not pass for a lost connection.
  test("asking for an issue that does not exist is the agent's failure", async () => {
    const experiment = `
      import github from ${JSON.stringify(bundled('github'))}
      const task = github.tasks.find(({ id }) => id === 'tier1_issue_triage')
      const script = ({ given, agent }) => agent.call('issue_read', { ...given, method: 'get', issue_number: 502 })
      export default { ...github, tasks: [{ ...task, script }] }`
    const project = createProject({ 'experiment.ts': experiment })
    await project.vitest(['run'], { ...env, TRIALS_ARMS: 'local-stdio,remote-http' })
    const failure = { status: 'completed', success: { pass: false }, metrics: { transportFailures: 0 } }
    expect(project.records(RUN)).toMatchObject([failure, failure])
  })
})
