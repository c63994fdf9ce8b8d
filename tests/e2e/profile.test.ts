import { join } from 'node:path'
import { countTokens } from 'gpt-tokenizer/encoding/o200k_base'
import { expect, onTestFinished, test } from 'vitest'
import { listenOnLoopback } from '../../src/system/process/loopback.ts'
import { createProject, REPO } from './support/project.ts'
import { TEST_SERVER } from './support/source.ts'

const filesystem = (name) => ['--', 'node', join(REPO, 'node_modules', name, 'dist/index.js'), '.']
const [TODAYS, OLDER] = [filesystem('@modelcontextprotocol/server-filesystem'), filesystem('filesystem-old')]

test('the check between two versions of a server names the new tools, and fails on growth', async () => {
  const project = createProject({}, { experiments: [] })
  const older = await project.cli(['profile', '--save', 'older.json', ...OLDER])
  expect(older.exitCode, older.all).toBe(0)
  expect(older.stdout).toMatch(/^server adds about [\d,]+ tokens to every request of claude-code/)
  expect(older.stdout.split('\n').filter((line) => line.length > 80)).toEqual([])

  const check = ['profile', '--max-growth', '5%', '--against']
  const grown = await project.cli([...check, 'older.json', '--save', 'today.json', '--markdown', 'out.md', ...TODAYS])
  expect(grown.exitCode, grown.all).toBe(1)
  for (const tool of ['read_text_file', 'read_media_file', 'list_directory_with_sizes']) {
    expect(grown.stdout).toMatch(new RegExp(`${tool} +added +\\+\\d+`))
  }
  expect(project.read('out.md')).toMatch(
    /over the limit of 5%.*\{\+DEPRECATED: \+\}.*schema.tail: \{\+the property\+\}/s,
  )

  const [agent] = project.json('today.json').agents
  const [{ tools, tokens, protocol, startupMs }] = agent.servers
  expect(tools.slice(0, 3).map(({ name }) => name)).toEqual(['read_text_file', 'edit_file', 'search_files'])
  for (const { name, description, schema, tokens } of tools) {
    expect(tokens).toBe(
      [`mcp__server__${name}`, description, JSON.stringify(schema)].reduce((sum, text) => sum + countTokens(text), 0),
    )
  }
  expect([agent.contextWindow, agent.undercount]).toEqual([200_000, [1.2, 1.5]])
  const thousand = (factor) => `$${(agent.costUsd * 1000 * factor).toFixed(2)}`
  expect((await project.cli(['profile', ...TODAYS])).stdout).toContain(`${thousand(1.2)}–${thousand(1.5)}`)
  // The two are found apart: one from two whole requests, the other tool by tool.
  expect(agent.tokens).toBe(tokens)
  expect(agent.tokensWithToolSearch).toBeLessThan(tokens / 5)
  expect([protocol, startupMs > 0, agent.costUsd]).toEqual(['2025-11-25', true, expect.closeTo(tokens * 3e-6, 8)])

  project.write(
    'today.json',
    JSON.stringify({ ...project.json('today.json'), agents: [{ ...agent, version: '0.0.1' }] }),
  )
  const shrunk = await project.cli([...check, 'today.json', '--allow-breaking', ...OLDER])
  expect([shrunk.exitCode, project.leftovers()], shrunk.all).toEqual([0, []])
  expect(shrunk.stdout).toMatch(/Warning: The saved profile is from claude-code 0.0.1/)
})

test('it finds what the model does not get, keeps untrusted text as text, and saves no secret', async () => {
  const secret = 'shop-token-value-1234'
  const description = `\u001b[2J<b>${secret}</b> ${'Gets an order. '.repeat(300)}`
  const mcpServers = {
    shop: {
      command: 'node',
      args: [TEST_SERVER, '.'],
      env: {
        SHOP_TOKEN: secret,
        DESCRIPTION: description,
        INSTRUCTIONS: 'Be brief. '.repeat(600),
        TOOLS: 'get_order,big,\u001b[1m|x',
      },
    },
    depot: { command: 'node', args: [join(REPO, 'tests/e2e/support/odd.js')], env: { UNUSABLE: '1' } },
  }
  const files = {
    '.mcp.json': JSON.stringify({ mcpServers }),
    'order.json': '{}',
    'calls.yaml': '- tool: big\n- tool: stock\n',
  }
  const project = createProject(files, { experiments: [] })
  const { exitCode, all } = await project.cli([
    'profile',
    '.mcp.json',
    '--calls',
    'calls.yaml',
    '--save',
    'p.json',
    '--markdown',
    'p.md',
  ])
  expect(exitCode, all).toBe(1)
  expect(all + project.read('p.md')).not.toContain('\u001b')
  expect(all + project.read('p.json')).not.toContain(secret)

  const [shop, depot] = project.json('p.json').agents[0].servers
  expect(shop.findings.filter(({ kind }) => kind === 'changed')).toMatchObject([
    { tool: null, message: expect.stringMatching(/^The instructions are cut at 4,09\d of 5,999/) },
    { tool: 'get_order', message: expect.stringMatching(/^The description is cut at /) },
    { tool: '\u001b[1m|x', message: 'It is renamed to mcp__shop____1m_x.' },
  ])
  // The first is kept for the server's widget on purpose.
  const dropped = depot.findings.filter(({ kind }) => kind === 'dropped')
  expect(dropped.map(({ level }) => level)).toEqual(['advice', 'error', 'error'])
  const [big] = shop.calls
  expect([big.sent.bytes > 70_000, big.shown.tokens < big.sent.tokens / 5]).toEqual([true, true])
  expect(big.findings).toEqual([expect.stringMatching(/^The text is cut: the model gets at most [\d.]+% of it/)])
  expect(depot.calls).toMatchObject([{ tool: 'stock', findings: [], shown: { tokens: depot.calls[0].sent.tokens } }])
})

test("it can ask the provider's endpoint, less its fixed overhead, and never compares two ways of counting", async () => {
  const keys = new Set()
  const endpoint = await listenOnLoopback(async (request, response) => {
    const { tools } = JSON.parse(Buffer.concat(await request.toArray()))
    keys.add(`${request.url} ${request.headers['x-api-key']}`)
    response.end(JSON.stringify({ input_tokens: 500 + 77 * tools.length }))
  })
  onTestFinished(endpoint.close)
  const project = createProject({}, { experiments: [] })
  const command = ['--', 'node', TEST_SERVER, '.']
  const env = { ANTHROPIC_BASE_URL: endpoint.url, ANTHROPIC_API_KEY: 'dummy-key-123' }
  const { stdout, all } = await project.cli(
    ['profile', '--count', 'provider', '--json', '--save', 'p.json', ...command],
    env,
  )
  expect(JSON.parse(stdout), all).toMatchObject({
    isEstimate: false,
    agents: [{ tokens: 5 * 77, servers: [{ tokens: 5 * 77 }] }],
  })
  expect([...keys]).toEqual(['/v1/messages/count_tokens dummy-key-123'])

  const refused = await project.cli(['profile', '--against', 'p.json', ...command])
  expect([refused.exitCode, refused.stderr]).toEqual([
    2,
    expect.stringContaining("p.json was counted with Anthropic's"),
  ])
})

test('a server that does not start shows its own last words', async () => {
  const project = createProject({}, { experiments: [] })
  const { exitCode, stderr } = await project.cli(['profile', '--env', 'DIE_AT_START=1', '--', 'node', TEST_SERVER])
  expect([exitCode, stderr]).toEqual([2, expect.stringContaining('exited with code 3:\ncannot open the database')])
})
