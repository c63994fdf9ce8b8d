// biome-ignore-all lint/suspicious/noTemplateCurlyInString: MCP configs use this syntax for their variables.
import { expect, onTestFinished, test, vi } from 'vitest'
import { chooseServers, listEnabledServers } from '../../../src/load/config/mcp-config.ts'
import { load, resolveEntry, writeProject } from './load-config.ts'

const URL = 'http://127.0.0.1:1/mcp'
const env = { SHOP_TOKEN: 'secret-one', REGION: 'west' }
const signed = { transport: 'http', url: URL, headers: { Authorization: 'Bearer secret-one' }, secrets: ['secret-one'] }

function open(name: string, content, files = {}) {
  const dir = writeProject({ ...files, [name]: content })
  const file = `${dir}/${name}`
  return { dir, file, server: (server: string, more = {}) => resolveEntry(file, server, { env: { ...env, ...more } }) }
}

function enter(folder: string, home: string): void {
  const spy = vi.spyOn(process, 'cwd').mockReturnValue(folder)
  vi.stubEnv('HOME', home)
  onTestFinished(() => {
    spy.mockRestore()
    vi.unstubAllEnvs()
  })
}

test("Claude Code: a project's file, under the project's settings", async () => {
  const mcpServers = {
    'my.shop': { command: 'npm', args: ['run', 'serve', '${CLAUDE_PROJECT_DIR}'], timeout: 200_000 },
    helped: { type: 'http', url: URL, headersHelper: './headers.sh', oauth: { clientId: 'mine' } },
    older: { type: 'sse', url: URL },
    rejected: { command: 'x' },
    denied: { command: 'x' },
  }
  const { dir, file, server } = open(
    '.mcp.json',
    { mcpServers },
    {
      '.claude/settings.json': { permissions: { deny: ['Bash(rm *)', 'mcp__my_shop__delete_*', 'mcp__denied'] } },
      '.claude/settings.local.json': {
        disabledMcpjsonServers: ['rejected'],
        permissions: { ask: ['mcp__older__pay'] },
      },
    },
  )
  expect(listEnabledServers(file)).toEqual(['my.shop', 'helped', 'older'])
  expect(await server('my.shop')).toMatchObject({
    args: ['run', 'serve', dir],
    cwd: dir,
    callTimeoutS: 200,
    excludeTools: ['delete_*'],
    notes: [],
  })
  expect(await server('helped')).toMatchObject({
    headersHelper: './headers.sh',
    cwd: dir,
    oauth: true,
    notes: [expect.stringContaining('clientId')],
  })
  expect(await server('older')).toMatchObject({
    sse: true,
    notes: [expect.stringContaining('asks before it calls pay')],
  })
})

test("Claude Code: a user's file has their own servers, and those of the current project", async () => {
  const { dir, file, server } = open('.claude.json', {
    mcpServers: { everywhere: { command: 'user' }, shop: { command: 'user' }, off: { command: 'user' } },
    projects: {
      DIR: { mcpServers: {} },
      'DIR/app': { mcpServers: { shop: { command: 'local' } }, disabledMcpServers: ['off'] },
      'DIR/app/s': { mcpServers: { other: { command: 'other' } } },
    },
  })
  enter(`${dir}/app/src`, dir)
  expect(listEnabledServers(file)).toEqual(['everywhere', 'shop'])
  expect(await server('shop')).toMatchObject({ command: 'local', cwd: `${dir}/app` })

  const elsewhere = open('.claude.json', { projects: { '/far': { mcpServers: { shop: { command: 'x' } } } } })
  expect(() => listEnabledServers(elsewhere.file)).toThrow('Run this in a project that has some: /far')
})

test("Claude Code: a plugin's manifest and its .mcp.json", async () => {
  const shop = {
    command: '${CLAUDE_PLUGIN_ROOT}/run',
    args: ['${CLAUDE_PLUGIN_DATA}', '${user_config.size}', '${user_config.team}'],
  }
  const manifest = { name: 'kit', mcpServers: './more.json', userConfig: { size: { default: 3 } } }
  const { dir, file, server } = open('.claude-plugin/plugin.json', manifest, {
    '.mcp.json': { shop },
    'more.json': { mcpServers: { more: { command: 'x' } } },
    'app/.claude/settings.json': { permissions: { deny: ['mcp__plugin_kit_shop__pay'] } },
  })
  enter(`${dir}/app`, `${dir}/home`)
  expect(listEnabledServers(file)).toEqual(['shop', 'more'])
  await expect(server('shop')).rejects.toThrow('Set CLAUDE_PLUGIN_OPTION_TEAM')
  const expected = { command: `${dir}/run`, args: ['/state', '3', 'a'], cwd: `${dir}/app`, excludeTools: ['pay'] }
  const options = { CLAUDE_PLUGIN_OPTION_TEAM: 'a' }
  expect(await server('shop', options)).toMatchObject(expected)
  expect(await resolveEntry(`${dir}/.mcp.json`, 'shop', { env: options })).toMatchObject(expected)
})

test.each([
  'Library/Application Support/Claude/claude_desktop_config.json',
  '.cursor/mcp.json',
  '.codeium/windsurf/mcp_config.json',
])("the user's %s serves the current project", async (name) => {
  const { dir, server } = open(name, { mcpServers: { shop: { command: 'x', args: ['${workspaceFolder}'] } } })
  enter(`${dir}/app`, dir)
  expect(await server('shop')).toMatchObject({ cwd: `${dir}/app`, args: [`${dir}/app`] })
})

test('Cursor and Windsurf', async () => {
  const cursor = await load(
    { url: URL, auth: { CLIENT_ID: 'a', CLIENT_SECRET: 'secret-one' } },
    { name: '.cursor/mcp.json' },
  )
  expect(cursor).toMatchObject({ oauth: true, notes: [expect.stringMatching(/CLIENT_ID, CLIENT_SECRET\.$/)] })
  const windsurf = { serverUrl: URL, headers: { Authorization: 'Bearer ${file:saved}' }, disabledTools: ['pay'] }
  expect(await load(windsurf, { name: 'mcp_config.json', files: { saved: 'secret-one\n' } })).toMatchObject({
    ...signed,
    excludeTools: ['pay'],
  })
})

test('VS Code: inputs come from the environment or their default', async () => {
  const mcp = {
    inputs: [
      { id: 'size', default: '3' },
      { id: 'api-key', password: true },
    ],
    servers: {
      shop: { command: '~/shop', args: ['${input:size}', '${input:api-key}'], cwd: '${workspaceFolder}/sub' },
    },
  }
  for (const { dir, server } of [
    open('.vscode/mcp.json', mcp),
    open('.vscode/settings.json', { mcp }),
    open('a.code-workspace', { settings: { mcp } }),
  ]) {
    await expect(server('shop')).rejects.toThrow('Set INPUT_API_KEY')
    expect(await server('shop', { INPUT_API_KEY: 'secret-two', HOME: '/home' })).toMatchObject({
      command: '/home/shop',
      args: ['3', 'secret-two'],
      cwd: `${dir}/sub`,
      secrets: ['secret-two'],
    })
  }
})

test.each(['.gemini/settings.json', 'copy.json'])('Gemini CLI: %s', async (name) => {
  const { dir, file, server } = open(name, {
    mcp: { excluded: ['off'] },
    tools: { exclude: ['mcp_shop_pay', 'mcp_other_x', 'wipe', 'run_shell_command(rm)'] },
    mcpServers: {
      hosted: { httpUrl: URL, headers: { Authorization: 'Bearer $SHOP_TOKEN' }, trust: true },
      shop: {
        command: 'x',
        args: ['$REGION-${REGION}', '$UNSET', 'pa$s'],
        cwd: 'sub',
        timeout: 90_000,
        includeTools: ['a(b)'],
        excludeTools: ['c'],
      },
      older: { url: 'http://127.0.0.1:1/sse' },
      off: { command: 'x' },
    },
  })
  expect(listEnabledServers(file)).toEqual(['hosted', 'shop', 'older'])
  expect(await server('hosted')).toMatchObject({ ...signed, sse: false, notes: [] })
  expect(await server('older')).toMatchObject({ sse: true })
  expect(await server('shop')).toMatchObject({
    ...{ args: ['west-west', '$UNSET', 'pa$s'], cwd: `${dir}/sub`, startTimeoutS: 90, callTimeoutS: 90 },
    ...{
      includeTools: ['a'],
      excludeTools: ['c', 'pay', 'wipe'],
      notes: [expect.stringContaining('$UNSET is not set')],
    },
  })
})

test('Codex', async () => {
  const { dir, file, server } = open(
    '.codex/config.toml',
    `model = "m"
[mcp_servers.shop]
command = "node"
args = [
  "\${REGION}",
]
env_vars = ["REGION", { name = "UNSET" }]
startup_timeout_sec = 90
tool_timeout_sec = 1.5
enabled_tools = ["a", "b"]
disabled_tools = ["b"]
[mcp_servers.shop.env]
MODE = "fast"
[mcp_servers."hosted one"]
url = "${URL}"
bearer_token_env_var = "SHOP_TOKEN"
env_http_headers = { X-Region = "REGION", X-Team = "UNSET" }
http_headers = { X-Team = "a" }
[mcp_servers.off]
command = "x"
enabled = false
`,
  )
  expect(listEnabledServers(file)).toEqual(['shop', 'hosted one'])
  expect(await server('shop')).toMatchObject({
    ...{ args: ['${REGION}'], env: { REGION: 'west', MODE: 'fast' }, cwd: dir, startTimeoutS: 90, callTimeoutS: 1.5 },
    ...{ includeTools: ['a', 'b'], excludeTools: ['b'], notes: [] },
  })
  expect(await server('hosted one')).toMatchObject({
    ...signed,
    headers: { ...signed.headers, 'X-Region': 'west', 'X-Team': 'a' },
  })
  await expect(server('hosted one', { SHOP_TOKEN: '' })).rejects.toThrow('needs a token in SHOP_TOKEN')
})

test('Zed', async () => {
  const { dir, file, server } = open('.zed/settings.json', {
    context_server_timeout: 90,
    agent: { profiles: { write: { context_servers: { shop: { tools: { pay: false, look: true } } } } } },
    context_servers: {
      shop: { source: 'custom', command: 'x', args: ['a'], env: null },
      nested: { command: { path: 'y', args: ['b'], env: { A: '1' } }, settings: {} },
      hosted: { url: URL, headers: signed.headers, timeout: 5 },
      extension: { settings: {} },
      off: { enabled: false, settings: {} },
    },
  })
  expect(listEnabledServers(file)).toEqual(['shop', 'nested', 'hosted', 'extension'])
  expect(await server('shop')).toMatchObject({
    cwd: dir,
    callTimeoutS: 90,
    includeTools: undefined,
    excludeTools: ['pay'],
    notes: [],
  })
  expect(await server('nested')).toMatchObject({ command: 'y', args: ['b'], env: { A: '1' } })
  expect(await server('hosted')).toMatchObject({ ...signed, callTimeoutS: 5 })
  await expect(server('extension')).rejects.toThrow('If a Zed extension starts it')
})

test('OpenCode', async () => {
  const { dir, file, server } = open(
    'opencode.jsonc',
    {
      tools: { 'hidden*': false, 'hosted_*': false, hosted_look: true, shop_pay: false, write: false },
      permission: { '*_wipe': 'deny' },
      mcp: {
        shop: { type: 'local', command: ['x', '{env:REGION}'], environment: { A: '{env:UNSET}' }, timeout: 90_000 },
        hosted: { type: 'remote', url: URL, headers: { Authorization: 'Bearer {file:./saved}' }, oauth: false },
        hidden: { type: 'local', command: ['x'] },
        off: { enabled: false },
      },
    },
    { saved: 'secret-one' },
  )
  expect(listEnabledServers(file)).toEqual(['shop', 'hosted'])
  expect(await server('shop')).toMatchObject({
    ...{
      command: 'x',
      args: ['west'],
      env: { A: '' },
      cwd: dir,
      startTimeoutS: 90,
      excludeTools: ['pay', '*_wipe', 'wipe'],
    },
    notes: [expect.stringContaining('{env:UNSET} is empty')],
  })
  expect(await server('hosted')).toMatchObject({ ...signed, oauth: false, includeTools: ['look'] })
})

test.each([
  ['a.toml', '[mcp_servers.shop]\r\ncommand = node', /a\.toml:2 is not valid TOML.*\n.*of Codex/],
  [
    'a.toml',
    '[mcp_servers.a]\nargs = []\n[mcp_servers.shop]\ncommand = "x"\nargs = "y"',
    /a\.toml:5 is not valid\. args: .*\n.*of Codex/,
  ],
  [
    'a.json',
    '{"context_servers": {\n"shop": {"command": "x"\n"args": []}}}',
    /:3 is not valid JSON \(comma expected\).*\n.*of Zed/,
  ],
  ['opencode.json', '{"mcp": {"shop": {\n"command": "x y"}}}', /:2 is not valid\. command: .*\n.*of OpenCode/],
  [
    '.vscode/mcp.json',
    '{"servers": {\n"shop": {\n"command": "x",\n"env": {\n"A": []}}}}',
    /:5 is not valid\. env\.A: .*\n.*of VS Code/,
  ],
  ['copy.json', '{"mcp": {"shop": {"command": ["x"],\n"type": "Local"}}}', /:2 is not valid\. type: .*\n.*of OpenCode/],
  ['.gemini/settings.json', '', /lists no server\. It seems to be a config of Gemini CLI/],
])('a fault in %s is named with its line and its client', async (name, text, message) => {
  await expect(load(text, { name })).rejects.toThrow(message)
})

test('--server takes commas and several words', () => {
  const { file } = open('.mcp.json', {
    mcpServers: { a: {}, b: {}, 'c,d': {}, off: { disabled: true }, '//': 'a comment' },
  })
  expect(chooseServers(file, undefined)).toEqual(['a', 'b', 'c,d'])
  expect(chooseServers(file, 'b, off,')).toEqual(['b', 'off'])
  expect(chooseServers(file, ['a,b', 'c,d', 'a'])).toEqual(['a', 'b', 'c,d'])
  expect(() => chooseServers(file, 'a,x')).toThrow('has no server "x". Choose from: a, b, c,d, off')
})

test('a file that serves two clients gives the servers of both', () => {
  const { file } = open('.mcp.json', { servers: { a: { command: 'x' } }, mcpServers: { b: { command: 'x' } } })
  expect(listEnabledServers(file)).toEqual(['a', 'b'])
})

test("Claude Code: a tool that is denied in the user's own settings stays off in a project", async () => {
  const HOME = writeProject({ '.claude/settings.json': { permissions: { deny: ['mcp__shop__pay', 'mcp__other'] } } })
  expect((await load({ command: 'x' }, { env: { HOME } })).excludeTools).toEqual(['pay'])
})
