import { describe, expect, test } from 'vitest'
import { REPO } from '../e2e/support/project.ts'
import { RUN, shopProject } from '../e2e/support/source.ts'
import { startSse } from '../tools/mcp/support/sse.ts'

const PREAMBLE = `import { finding, odd, readResource } from ${JSON.stringify(`${REPO}/tests/e2e/support/depot.ts`)}
  /** The end of a long result: where it stands, or from the file that it was saved in. */
  async function readToEnd(agent) {
    const result = await agent.call('ledger')
    const [file_path] = /\\/\\S+tool-outputs\\/\\S+\\w/.exec(result.text) ?? []
    return file_path ? agent.attempt('Read', { file_path, start_line: 4990, end_line: 5010 }) : result
  }`

describe.each(['api', 'codex', 'gemini'])('%s', (agent) => {
  test('gets added tools, resources, long results and answers to questions, and keeps to a limit on calls', async () => {
    const project = shopProject(
      `tools: 'own', arms: {
        local: { server: odd.stdio() },
        grows: { server: stdio({ command: 'node', args: [SERVER.replace('server.js', 'quirks.js')], env: { GROWS: '1' }, excludeTools: ['either'] }) },
        remote: { server: odd.http({}, { callTimeoutS: 5 }) },
      }, tasks: [
        finding('added', ['grows'], (agent) => agent.call('unlock').then(() => agent.call('bounded')).then(() => agent.call('unlocked'))),
        finding('linked', ['remote'], (agent) => agent.call('link').then(() => readResource(agent))),
        finding('long', ['local'], readToEnd),
        finding('peeked', ['local'], (agent) => agent.attempt('Read', { file_path: 'stock.txt' }), {
          setup: ({ workDir }) => fs.writeFileSync(workDir + '/stock.txt', '17 in stock'),
        }),
        finding('asked', ['local'], (agent) => agent.call('confirm'), {
          elicit: () => ({ action: 'accept', content: { name: 'Sam' } }),
        }),
        finding('limited', ['remote'], (agent) => agent.call('wait', { ms: 60000 })),
      ]`,
      PREAMBLE,
    )
    const { all } = await project.run({ TRIALS_AGENT: agent, TRIALS_TIMEOUT_S: '60' })
    const lists = project.log('grows/added/1', 'wire').filter(({ message }) => message?.method === 'tools/list')
    expect(lists.length > 1).toBe(agent !== 'codex')
    const outcomes = project.records(RUN).map(({ taskId, success, cause }) => [taskId, cause ?? success.pass])
    expect(Object.fromEntries(outcomes), all).toEqual({
      // Codex does not ask for the tools again in a turn.
      added: agent !== 'codex',
      ...{ linked: true, long: true, peeked: false, asked: true, limited: 'server' },
    })
  })

  test('keeps to a limit on the start', async () => {
    const project = shopProject(
      "arms: { a: { server: odd.stdio({ START_MS: '200000' }, { startTimeoutS: 2 }) } }",
      PREAMBLE,
    )
    expect((await project.cli(['gates', 'shop'], { TRIALS_AGENT: agent })).all).toContain('did not answer within 2 s')
  })
})

test('Codex is refused a server on the older HTTP+SSE transport', async () => {
  const project = shopProject('arms: { a: { server: odd.http({}, { sse: true }) } }', PREAMBLE)
  expect((await project.cli(['gates', 'shop'], { TRIALS_AGENT: 'codex' })).all).toContain(
    'Agent "codex" cannot reach "shop" over the older HTTP+SSE transport.',
  )
})

test.each(['api', 'gemini'])('%s reaches a server on the older HTTP+SSE transport', async (agent) => {
  const server = `http({ url: '${await startSse()}', sse: true })`
  const project = shopProject(`tasks: [calling('first', 'one')], arms: { a: { server: ${server} } }`)
  const { exitCode, all } = await project.run({ TRIALS_AGENT: agent })
  expect(exitCode, all).toBe(0)
})
