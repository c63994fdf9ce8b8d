import fs from 'node:fs'
import { expect, test } from 'vitest'
import { createProject } from './support/project.ts'
import { TEST_SERVER } from './support/source.ts'

const RUN = 'out/example/run'
const EXPERIMENT = 'experiments/example/experiment.ts'

/** Its tool has an output schema and returns text only, and reads a file from the folder that it starts in. */
const PLAIN_SERVER = `
  const { readFileSync } = require('node:fs')
  require('node:readline').createInterface({ input: process.stdin }).on('line', (line) => {
    const { id, method, params } = JSON.parse(line)
    const inputSchema = { type: 'object', required: ['repo_path'], properties: { repo_path: { type: 'string' } } }
    const results = {
      initialize: () => ({ protocolVersion: '2025-11-25', capabilities: { tools: {} }, serverInfo: { name: 'mcp-plain', version: '1' } }),
      'tools/list': () => ({ tools: [{ name: 'plain_status', inputSchema, outputSchema: process.env.SCHEMA && { type: 'object' } }] }),
      'tools/call': () => ({ content: [{ type: 'text', text: readFileSync(params.arguments.repo_path + '/package.json', 'utf8') }] }),
    }
    const reply = results[method] ? { result: results[method]() } : { error: { code: -32601, message: 'Unknown' } }
    if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, ...reply }))
  })`

const SERVERS = { 'servers/shop.mjs': fs.readFileSync(TEST_SERVER, 'utf8'), 'servers/plain.cjs': PLAIN_SERVER }
const shop = (env = {}) => ({ command: 'node', args: ['servers/shop.mjs'], env })

const outcomes = (project) => project.records(RUN).map(({ arm, taskId, success }) => `${arm} ${taskId} ${success.pass}`)

test('init puts the servers that start on one arm, marks the gaps, and runs', { tags: 'slow' }, async () => {
  const mcpServers = {
    scripted: { command: 'npm', args: ['run', '--silent', 'serve'] },
    locked: { ...shop({ TOKEN: 'literal-secret-1' }), excludeTools: ['crash'] },
    dead: shop({ DIE_AT_START: '1' }),
    garbled: { args: 'x' },
    off: { ...shop(), disabled: true },
  }
  const project = createProject({
    ...SERVERS,
    'package.json': JSON.stringify({ scripts: { serve: 'node servers/plain.cjs' } }),
    '.mcp.json': JSON.stringify({ mcpServers }),
  })
  const refused = await project.cli(['init', '--from', '.mcp.json', '--server', 'dead,garbled'])
  expect([refused.exitCode, project.has('trials.yaml')]).toEqual([2, false])
  expect(refused.stderr).toContain('cannot open the database')

  const { exitCode, stdout, all } = await project.cli(['init'])
  expect(exitCode, all).toBe(0)
  expect(stdout).toContain('Server "locked" has 4 tools: get_order, whoami (read-only)')
  expect(stdout).toContain('Tried whoami {}: Bad credentials')
  expect(stdout).toMatch(/Server "dead" is left out:[^"]*cannot open the database/)
  expect(stdout).toMatch(/Server "garbled" is left out:\n.*\.mcp\.json:1 is not valid\. args/)
  expect(project.read('trials.yaml')).toMatch(
    /# TODO: no harmless call to locked was found.*\n# - prompt: .*\n# {3}calls:\n# {5}- tool: whoami/,
  )
  expect(project.read('trials.yaml')).not.toMatch(/literal-secret|off/)

  const run = await project.cli(['run', '--n', '1'])
  expect(run.exitCode, run.all).toBe(0)
  expect(project.records('out/trials/run').map(({ arm, success }) => [arm, success.pass])).toEqual([['together', true]])
})

test('init does not say "run it" without a task or an agent, and writes no secret', async () => {
  const project = createProject({
    ...SERVERS,
    '.mcp.json': JSON.stringify({ mcpServers: { locked: shop({ TOKEN: 'literal-secret-1' }) } }),
  })
  const noTask = await project.cli(['init'])
  expect(noTask.stdout).toContain('It has no task yet.')
  for (const name of ['trials.yaml', '.mcp.json']) fs.rmSync(project.path(name))

  const secret = await project.cli(['init', '--', 'shop', '--token', 'literal-secret-1'])
  expect([secret.exitCode, secret.all, project.has('trials.yaml')]).toEqual([
    2,
    expect.stringContaining('holds a secret'),
    false,
  ])

  const noAgent = await project.cli(['init'], { TRIALS_CLAUDE: 'missing/claude' })
  expect(noAgent.stdout).toContain('It cannot run yet. TRIALS_CLAUDE')
  expect(noTask.all + noAgent.all).not.toMatch(/run it/i)
  expect((await project.cli(['run', '--n', '1'])).exitCode).toBe(0)
})

test('init --typescript --compare gives each server an arm, copies no secret, and overwrites nothing', {
  tags: 'slow',
}, async () => {
  const project = createProject({
    ...SERVERS,
    '.env': 'export SHOP_TOKEN="token-from-the-env"\r\n',
    '.vscode/mcp.json': `\uFEFF{\r
      // mine\r
      "servers": {\r
        "my shop": { "command": "node", "args": ["servers/shop.mjs"], "env": { "TOKEN": "literal-secret-1", "GIVEN_TOKEN": "literal-secret-1" }, },\r
        "v2": { "type": "stdio", "command": "node", "args": ["\${workspaceFolder}/servers/shop.mjs"], "env": { "GIVEN_TOKEN": "\${env:SHOP_TOKEN}" } },\r
        "plain": { "command": "node", "args": ["./plain.cjs"], "cwd": "servers", "env": { "SCHEMA": 1 } },\r
        "unwanted": { "command": "missing" },\r
      },\r
    }`,
    'servers/package.json': '{}',
  })
  const config = project.read('vitest.config.ts')
  const args = ['init', '--typescript', '--from', '.vscode/mcp.json', '--compare', '--server', 'my shop', 'v2,plain']
  const { exitCode, all } = await project.cli(args)
  expect(exitCode, all).toBe(0)
  expect(project.read('vitest.config.ts')).toBe(config)
  const source = project.read(EXPERIMENT)
  expect(source).toContain('"repo_path": "."')
  expect(all).toContain(`npx vitest-trials run ${EXPERIMENT}`)
  expect(source).not.toMatch(/literal-secret|token-from|TODO/)

  const run = await project.cli(['run', EXPERIMENT, '--n', '1'])
  expect(run.exitCode, run.all).toBe(0)
  expect(outcomes(project).filter((outcome) => outcome.endsWith('true'))).toEqual([
    'my-shop call_whoami_on_my-shop true',
    'plain call_plain_status_on_plain true',
    'v2 call_whoami_on_my-shop true',
  ])

  expect((await project.cli(['init', '--typescript'])).exitCode).toBe(2)
  expect(project.read(EXPERIMENT)).toBe(source)
})

test('init starts a command that runs the project in its folder', async () => {
  const project = createProject({
    ...SERVERS,
    'package.json': JSON.stringify({ scripts: { serve: 'node servers/plain.cjs' } }),
  })
  const { exitCode, all } = await project.cli(['init', '--', 'npm', 'run', '--silent', 'serve'])
  expect(exitCode, all).toBe(0)
  expect(project.read('trials.yaml')).toMatch(/cwd: \./)
})
