/** @module-tag slow */
import fs from 'node:fs'
import { execa } from 'execa'
import { describe, expect, test } from 'vitest'
import { parse } from 'yaml'
import { plainFolder } from './support/plain-folder.ts'
import { REPO } from './support/project.ts'

const FAULTY = `${REPO}/tests/e2e/support/faulty.js`
const configOf = (faults) =>
  JSON.stringify({
    mcpServers: Object.fromEntries(
      Object.entries(faults).map(([name, own]) => [name, { command: 'node', args: [FAULTY, own] }]),
    ),
  })

function folder(files = {}) {
  const project = plainFolder({
    'order.yaml': '- { tool: get_order, input: { id: "7" } }\n- { tool: get_order, input: { id: "8" } }',
    'logo.yaml': '- tool: get_logo',
    ...files,
  })
  /** On the `api` agent, unless the flags name another. `said` is the output without its line breaks. */
  const profile = async (faults, flags = '') => {
    fs.rmSync(project.path('now.json'), { force: true })
    const words = ['--agent', 'api', '--save', 'now.json', ...flags.split(' ').filter(Boolean)]
    const { exitCode, all } = await project.cli([
      'profile',
      ...words,
      ...(faults === null ? [] : ['--', 'node', FAULTY, faults]),
    ])
    const [agent] = project.has('now.json') ? project.json('now.json').agents : []
    const findings = agent?.servers.flatMap((server) => server.findings)
    const at = (level) =>
      findings.filter((one) => one.level === level).map(({ kind, tool, message }) => `${kind} ${tool}: ${message}`)
    return { exitCode, all, said: all.replace(/\s+/g, ' '), agent, findings, at }
  }
  return { ...project, profile }
}
const like = (...patterns) => patterns.map((pattern) => expect.stringMatching(pattern))

describe('what will break', () => {
  test('a sound server has no finding', async () => {
    const { exitCode, findings } = await folder().profile('', '--calls order.yaml')
    expect([exitCode, findings]).toEqual([0, []])
  })

  test.each(['claude-code', 'codex', 'gemini', 'api'])('a list that fails is never 0 tokens on %s', async (agent) => {
    const { exitCode, all } = await folder().profile('list-fails', `--agent ${agent}`)
    expect([exitCode, all]).toEqual([2, expect.stringMatching(/refused tools\/list: .*The database is down/)])
    expect(all).not.toContain('tokens')
    expect(all).not.toContain('\u001b')
  })

  test('the tool for which a client refuses the whole list is named', async () => {
    const { profile } = folder()
    const { exitCode, said, at } = await profile('untyped-output', '--agent gemini')
    expect([exitCode, at('error')]).toEqual([
      1,
      like(...Array(3).fill(/^dropped .*in report, outputSchema lacks "type"/)),
    ])
    expect(said).toMatch(/^No tool reaches the model/)
    expect(said).not.toContain('0 tokens')
    expect((await profile('untyped-output')).said).toContain('did not accept: in report, outputSchema lacks')
  })

  test('a dropped tool has its keyword, and what a client mends is no error', async () => {
    const { exitCode, at } = await folder().profile('tuple,required-flag,root-oneof,bare-array', '--agent claude-code')
    expect(exitCode).toBe(1)
    expect(at('error')).toEqual(
      like(/^dropped route: .*stop\.items is a list/, /^dropped search: .*q\.required is false/),
    )
    expect(at('advice')).toContainEqual(
      expect.stringMatching(/^other-provider tag: OpenAI .*tags is an array without items/),
    )
  })

  test.each([
    ['tuple', '', 'error', /route: Anthropic refuses .*stop\.items is a list/],
    ['root-oneof', '', 'error', /find: Anthropic refuses .*oneOf at its root \(source: /],
    ['root-oneof', '--agent codex --model gpt-5.5', 'warning', /find: OpenAI is reported to refuse .*oneOf/],
    ['bare-array', '--model gpt-5.5', 'warning', /tag: OpenAI is reported to refuse .*without items/],
    ['many=520', '--agent gemini', 'error', /null: Google refuses .*over 512 tools/],
    ['', '--agent gemini --calls logo.yaml', 'error', /get_logo: Google refuses .*image\/svg/],
  ])("the provider's rules apply to the request: %s %s", async (faults, flags, level, pattern) => {
    const { exitCode, at } = await folder().profile(faults, flags)
    expect([exitCode, at(level).filter((line) => line.startsWith('refused'))]).toEqual([
      level === 'error' ? 1 : 0,
      like(pattern),
    ])
  })

  test('a restart is a warning, with what the server wrote', async () => {
    const { exitCode, said, at } = await folder().profile('dies-on-discover', '--agent claude-code')
    expect([exitCode, at('warning')]).toEqual([0, like(/^restart null: .*server\/discover/)])
    expect(said).toMatch(/standard error.*Error: What is server\/discover\?/)
  })

  test.each([
    ['noise', /unanswered get_order: .*Write logs to standard error/, 'looking it up…'],
    ['closes-output', /unanswered get_order: .*closed the connection/, '1 call unmade'],
    ['crashes', /^crash null: .*exited with code 1/, 'The disk is on fire.'],
  ])('a sample call that can get no answer is an error: %s', async (fault, error, words) => {
    const { exitCode, said, at } = await folder().profile(fault, '--agent claude-code --calls order.yaml')
    expect([exitCode, said]).toEqual([1, expect.stringContaining(words)])
    expect(at('error')).toContainEqual(expect.stringMatching(error))
  })
})

describe('advice', () => {
  test('each saving is what its variant saves', async () => {
    const project = folder()
    const today = await project.profile('unused-defs,pad=100', '--calls order.yaml')
    expect(today.findings).toMatchObject([
      { kind: 'unused-definitions', level: 'advice', tool: 'track', message: expect.stringContaining('Parcel') },
      { kind: 'heavy-fields', variant: 'tools: { get_order: { drop: [ log ] } }' },
    ])
    project.write('lean.yaml', today.findings.map(({ variant }) => variant).join('\n'))
    const lean = await project.profile('unused-defs,pad=100', '--calls order.yaml --variant lean.yaml')
    const sizes = ({ agent }) => [agent.tokens, agent.servers[0].calls[0].shown.tokens]
    expect(today.findings.map(({ savesTokens }) => savesTokens)).toEqual(
      sizes(today).map((size, at) => size - sizes(lean)[at]),
    )
    expect([today.exitCode, lean.exitCode, lean.findings]).toEqual([0, 0, []])
  })

  test('a name that is listed twice is counted once', async () => {
    const { agent, at } = await folder().profile('twice')
    expect([agent.servers[0].tools.length, agent.servers[0].tokens]).toEqual([3, agent.tokens])
    expect(at('warning')).toEqual(like(/^shared-name twice: /))
  })

  test('six servers have a row each, and their shared names one line', async () => {
    const names = [...'abcdef']
    const project = folder({ '.mcp.json': configOf(Object.fromEntries(names.map((name) => [name, '']))) })
    const { all, said } = await project.profile(null)
    expect(all.split('\n').slice(2, 9)).toEqual(
      like(/^Server +Tools +Tokens/, ...names.map((name) => new RegExp(`^${name} +2 `))),
    )
    expect(said.match(/each have a tool of this name/g)).toHaveLength(1)
    expect(all.split('\n').length).toBeLessThan(40)
  })

  test('2,000 faulty tools give a short list, in which their text stays text', async () => {
    const project = folder()
    const { all, at } = await project.profile('hostile=2000', '--markdown out.md')
    const markdown = project.read('out.md')
    expect(at('error')).toHaveLength(2000)
    expect(all.split('\n').length).toBeLessThan(110)
    expect(/### What to change\n(.*?)\n#/s.exec(markdown)[1].match(/^- /gm)).toHaveLength(3)
    expect(all + markdown).not.toContain('\u001b')
    expect(markdown.replace(/^```text\n.*\n```$/gm, '')).not.toMatch(/(?<!\\)<[bi]/)
  })
})

describe('the check on pull requests', () => {
  test('fails on each kind of break, unless it is allowed', { tags: 'slow' }, async () => {
    const project = folder()
    await project.profile('', '--calls order.yaml')
    project.write('base.json', project.read('now.json'))
    const check = (faults, more = '') => project.profile(faults, `--calls order.yaml --against base.json ${more}`)
    for (const [faults, words] of [
      ['without=get_order', 'get_order: The tool is gone.'],
      ['needs-org', 'get_order: The argument org is now required.'],
      ['call-fails', 'A sample call now fails. The call failed: The order table is gone.'],
      ['pad=500', 'The result of a sample call grew from'],
    ]) {
      const { exitCode, said } = await check(faults, '--max-growth 50%')
      expect([exitCode, said]).toEqual([1, expect.stringContaining(words)])
      expect(said).not.toContain('within the limit')
    }
    expect((await check('needs-org', '--allow-breaking')).exitCode).toBe(0)
    expect((await check('pad=2,bare-array')).exitCode).toBe(0)
    expect((await check('tuple', '--allow-breaking')).exitCode).toBe(1)
    expect((await check('list-fails', '--max-growth 5%')).exitCode).toBe(2)
  })

  test("the shipped workflow's steps pass a mended base, and fail a lost tool", async () => {
    const project = folder({
      'base/.mcp.json': configOf({ shop: 'tuple' }),
      'base/node_modules/@anthropic-ai/claude-code/package.json': '{ "version": "9.0.0", "bin": { "claude": "stub" } }',
      'head/package.json': '{}',
      'head/node_modules/.bin/vitest-trials': `#!/bin/sh\nexec node ${REPO}/bin/vitest-trials.js "$@"`,
    })
    const [base, head] = parse(fs.readFileSync(`${REPO}/docs/profile-workflow.yml`, 'utf8')).jobs.profile.steps.slice(
      -2,
    )
    const env = {
      PATH: process.env.PATH,
      HOME: project.path('home'),
      RUNNER_TEMP: project.dir,
      GITHUB_STEP_SUMMARY: project.path('summary'),
    }
    const run = async (step) =>
      (
        await execa('bash', ['-ec', step.run], {
          cwd: project.path(step['working-directory']),
          env,
          extendEnv: false,
          reject: false,
        })
      ).exitCode
    expect(await run(base)).toBe(0)
    project.write('head/.mcp.json', configOf({ shop: '' }))
    expect(await run(head)).toBe(0)
    project.write('head/.mcp.json', configOf({ shop: 'without=get_logo' }))
    expect([await run(head), project.read('summary')]).toEqual([
      1,
      expect.stringContaining('get_logo: The tool is gone.'),
    ])
  })
})

describe('a scripted run', () => {
  const run = async (faults, { tool = 'get_order', agent = 'api', server = {} } = {}) => {
    const tasks = [{ id: 'one', prompt: 'Look it up.', calls: [{ tool, input: { id: '7' } }] }]
    const experiment = { server: { command: 'node', args: [FAULTY, faults], ...server }, tasks }
    const project = plainFolder({ 'trials.yaml': JSON.stringify(experiment) })
    return { project, ...(await project.run(['--agent', agent, '--out', 'out'])) }
  }

  test('does not start with a tool that the provider refuses, unless the tool is left out', async () => {
    const { exitCode, all } = await run('tuple')
    expect(exitCode).not.toBe(0)
    expect(all).toMatch(/The provider gate failed.*route: Anthropic refuses/s)
    expect((await run('tuple', { server: { excludeTools: ['route'] } })).exitCode).toBe(0)
  })

  test('fails a trial whose result the provider refuses', async () => {
    const { exitCode, all, project } = await run('', { tool: 'get_logo', agent: 'gemini' })
    expect([exitCode, all]).toEqual([1, expect.stringMatching(/get_logo cannot reach a model. Google refuses/)])
    expect((await project.cli(['audit', 'out/trials/a'])).exitCode).toBe(0)
  })

  test("notes a restart and a dropped tool's keyword, and stores the server's standard error", async () => {
    const { exitCode, all, project } = await run('dies-on-discover,required-flag', { agent: 'claude-code' })
    expect(exitCode, all).toBe(0)
    expect(all).toMatch(/does not show the model search: properties.q.required.*exited on server\/discover/s)
    expect(all).not.toContain('ended while')
    expect(project.read('out/trials/a/transcripts/today/one/1.stderr.txt')).toContain('What is server/discover?')
  })
})
