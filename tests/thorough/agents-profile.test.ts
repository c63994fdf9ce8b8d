import { expect, test } from 'vitest'
import { createProject, REPO } from '../e2e/support/project.ts'

const CALLS = [
  ...['both', 'structured', 'large', 'failing'].map((tool) => ({ tool })),
  { tool: 'bounded', input: { n: 0 } },
]

/** By agent: its version, and a line for each finding. */
async function profile(...options) {
  const project = createProject({ 'calls.json': JSON.stringify(CALLS) })
  const server = ['--', 'node', `${REPO}/tests/e2e/support/quirks.js`]
  const { stdout, all, exitCode } = await project.cli([
    'profile',
    '--json',
    '--calls',
    'calls.json',
    ...options,
    ...server,
  ])
  // The api agent alone sends Anthropic the anyOf at a schema's root.
  expect(exitCode, all).toBe(options.join().includes(',api') ? 1 : 0)
  return JSON.parse(stdout).agents.map(({ version, tokens, servers: [{ tools, findings, calls, ...server }] }) => ({
    ...{ ...server, version, tokens, tools: tools.length },
    said: [
      ...findings.map(({ tool, message }) => `${tool}: ${message}`),
      ...calls.flatMap(({ tool, findings }) => findings.map((finding) => `call ${tool}: ${finding}`)),
    ].join('\n'),
  }))
}

test('a profile finds what each client makes of one server', async () => {
  const agents = await profile('--agent', 'claude-code,codex,gemini,api')
  const by = (pattern) => ['claude-code', 'codex', 'gemini', 'api'].filter((_, at) => pattern.test(agents[at].said))
  expect(agents).toMatchObject(Array(4).fill({ tools: 11, version: expect.stringMatching(/^\d+\./) }))
  expect(agents.map(({ protocol }) => protocol)).toEqual(['2025-11-25', '2025-06-18', '2025-11-25', '2025-11-25'])
  expect(agents.slice(0, 3).map(({ handshake }) => handshake)).toEqual([
    { first: 'server/discover', offers: ['elicitation', 'roots'] },
    { first: 'server/discover', offers: expect.arrayContaining(['elicitation']) },
    { first: 'initialize', offers: ['roots'] },
  ])
  expect(by(/^either: The schema loses anyOf/m)).toEqual(['claude-code'])
  expect(by(/^either: Anthropic refuses/m)).toEqual(['api'])
  expect(by(/^wordy: .*cut at 4,096/m)).toEqual(['claude-code'])
  expect(by(/instructions are cut at 4,096/)).toEqual(['claude-code'])
  expect(by(/instructions .* stand whole in each tool/)).toEqual(['codex'])
  expect(by(/^bounded: The schema loses minimum, pattern/m)).toEqual(['codex'])
  expect(by(/^wide: The schema loses descriptions/m)).toEqual(['codex'])
  expect(by(/gains the property wait_for_previous/)).toEqual(['gemini'])
  expect(by(/^ns\.dotted: It is renamed/m)).toEqual(['claude-code', 'codex', 'api'])
  expect(by(/^long_n+: It is renamed/m)).toEqual(['gemini', 'api'])
  expect(by(/^both: The output schema is not sent/m)).toEqual(['claude-code', 'gemini', 'api'])
  expect(by(/^call bounded: No result came from the server/m)).toEqual(['gemini'])
  expect(by(/^call structured: The structured content is left out/m)).toEqual(['gemini'])
  expect(by(/^call both: The text is left out/m)).toEqual(['claude-code'])
  expect(by(/^call large: The text is cut/m)).toEqual(['claude-code', 'codex', 'gemini'])
  expect(agents[1].tokens).toBeLessThan(100)
})

test.each(['gpt-5.5', 'unheard-of'])('on %s, Codex offers plain functions and loses other things', async (model) => {
  const [{ said, tools }] = await profile('--agent', 'codex', '--model', model)
  expect(tools).toBe(11)
  expect(said).toMatch(/^bounded: The schema loses minimum, pattern/m)
  expect(said).toMatch(/^call both: The text is left out/m)
  expect(said).toMatch(/^call failing: .*no error flag/m)
})
