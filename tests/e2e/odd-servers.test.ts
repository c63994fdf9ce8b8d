import { join } from 'node:path'
import { expect, test } from 'vitest'
import { REPO } from './support/project.ts'
import { RUN, shopProject } from './support/source.ts'

const PREAMBLE = `import { finding, odd, readResource, readSaved } from ${JSON.stringify(join(REPO, 'tests/e2e/support/depot.ts'))}`

const outcomes = (project) =>
  Object.fromEntries(
    project
      .records(RUN)
      .map(({ arm, taskId, success, cause, metrics }) => [
        `${taskId} on ${arm}`,
        [
          success.pass ? 'passed' : (cause ?? 'failed'),
          ...metrics.escapeToolCalls,
          ...metrics.incidents.map(({ kind }) => kind),
        ].join(' '),
      ]),
  )

test('the whole protocol works on every arm with a server, whatever its builtIns', { tags: 'slow' }, async () => {
  const project = shopProject(
    `tools: 'own', arms: {
      local: { server: odd.stdio({ UNUSABLE: '1' }, { cwd: 'depot', writes: 'allow', excludeTools: ['wa*'] }) },
      remote: { server: odd.http({ HOST: '::1', DISCOVER: '403' }, { callTimeoutS: 1 }) },
      modern: { server: odd.asking() },
      library: { server: odd.stdio({ NO_TOOLS: '1' }) },
      bare: { server: odd.stdio(), builtIns: ['Write'] },
    }, tasks: [
      finding('added', ['local'], (agent) => agent.call('unlock').then(() => agent.call('unlocked'))),
      finding('linked', ['remote', 'bare'], (agent) => agent.call('link').then(() => readResource(agent))),
      finding('listed', ['library'], readResource),
      finding('fatal', ['library'], (agent) => readResource(agent, 'depot://fatal')),
      finding('saved', ['local', 'bare'], readSaved),
      finding('peeked', ['local'], async (agent) => {
        await agent.write('answer.txt', (await agent.call('where')).text)
        return agent.attempt('Read', { file_path: 'stock.txt' })
      }, { setup: ({ workDir }) => fs.writeFileSync(workDir + '/stock.txt', '17 in stock') }),
      finding('asked', ['local', 'remote', 'modern'], (agent) => agent.call('confirm'), {
        elicit: ({ request }) => ({ action: 'accept', content: { name: request.message } }),
      }),
      finding('unanswered', ['local', 'modern'], (agent) => agent.call('confirm')),
      finding('cancelled', ['local'], (agent) => agent.call('confirm'), { elicit: () => ({ action: 'cancel' }) }),
      finding('limited', ['remote'], (agent) => agent.call('wait', { ms: 20000 })),
    ]`,
    PREAMBLE,
  )
  project.write('depot/keep', '')
  const { all } = await project.run()
  expect(outcomes(project), all).toEqual({
    'added on local': 'passed',
    'linked on remote': 'passed',
    'linked on bare': 'passed',
    'listed on library': 'passed',
    'fatal on library': 'server exit',
    'saved on local': 'passed unshown',
    'saved on bare': 'passed unshown',
    'peeked on local': 'failed',
    'asked on local': 'passed',
    'asked on remote': 'passed',
    'asked on modern': 'passed',
    'unanswered on local': 'failed question',
    'unanswered on modern': 'failed question',
    'cancelled on local': 'failed',
    'limited on remote': 'server unanswered',
  })
  expect(Object.values(project.contents(`${RUN}/results/local/peeked`))).toContain(project.path('depot'))
  expect(project.log('modern/asked/1', 'events').at(-2).text).toBe('17 in stock, Who is asking?')

  const report = project.read(`${RUN}/report.md`)
  expect(report).toMatch(/On local, .*no "elicit" answer.* First: Who is asking\?/)
  const { notes, details } = project.json(`${RUN}/gates/arms.json`)
  expect(details.local.allowed).not.toContain('wait')
  expect(notes).toEqual([
    expect.stringMatching(/^On arm "local", claude-code does not show the model redraw: .*widget/),
    expect.stringMatching(/does not show the model filter: .*"by\[x\]"/),
    expect.stringMatching(/does not show the model long_.*over 128 characters/),
    expect.stringMatching(/can never call approve: .*requiresUserInteraction/),
    expect.stringMatching(/renames stock.count to mcp__shop__stock_count/),
  ])
  for (const note of notes) expect(all).toContain(note)
  expect((await project.cli(['audit', RUN])).all).toContain('The run is fit to publish.')
})

test("a reserved name, 5,000 tools and a result without its structure all work, and 'shared' hides an added tool", async () => {
  const project = shopProject(
    `tools: 'shared', authCheck: { tool: 'stock' }, arms: {
      many: { servers: { workspace: odd.stdio({ FILLERS: '5000' }) }, toolSearch: 'true' },
    }, tasks: [
      finding('plain', ['many'], (agent) => agent.call('stock')),
      finding('added', ['many'], (agent) => agent.call('unlock').then(() => agent.call('unlocked'))),
    ]`,
    PREAMBLE,
  )
  const { all } = await project.run()
  expect(outcomes(project), all).toEqual({ 'plain on many': 'passed', 'added on many': 'failed' })
  expect(project.log('many/added/1', 'events').at(-2).text).toContain('I have no tool named unlocked')
  expect(all).toContain('renames the server "workspace": the name is reserved')
  expect(project.json(`${RUN}/gates/auth.json`).details.succeeded).toEqual({ 'many/workspace': 'stock' })
})

test("the gates keep to the limit on a start, on both transports, and to the agent's own variable for it", async () => {
  const project = shopProject(
    "arms: { a: { server: odd.stdio({ START_MS: '50000' }) }, b: { server: odd.http({ START_MS: '50000' }, { startTimeoutS: 2 }) } }",
    PREAMBLE,
  )
  const { all } = await project.cli(['gates', 'shop'], { MCP_TIMEOUT: '1000' })
  expect(all).toMatch(/arm "a" did not answer within 1 s.\s+To give it longer, set its startTimeoutS/)
  expect(all).toMatch(/arm "b" did not listen on .* within 2 s.*\s+To give it longer/)
})
