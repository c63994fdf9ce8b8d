// biome-ignore-all lint/suspicious/noTemplateCurlyInString: MCP configs use this syntax for their variables.
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { expect, onTestFinished, test } from 'vitest'
import { load, writeProject } from './load-config.ts'

test.each([
  ['Claude Code', '{"mcpServers":{"shop":{"type":"stdio","command":"shop","args":["-p",8]}}}'],
  ['Claude Desktop', '{"globalShortcut":"","mcpServers":{"shop":{"command":"shop","args":["-p","8"]}}}'],
  [
    'VS Code, with comments, trailing commas, a BOM and CRLF',
    '\uFEFF{\r\n// mine\r\n"servers":{"shop":{"command":"shop",/* x */"args":["-p","8",],},},"inputs":[]}\r\n',
  ],
])('a config of %s', async (_, text) => {
  expect(await load(text)).toMatchObject({ transport: 'stdio', command: 'shop', args: ['-p', '8'] })
})

test.each(['http', 'streamable-http', 'streamableHttp', 'HTTP'])('the type %s with a url is HTTP', async (type) => {
  expect(await load({ type, url: 'http://127.0.0.1:1/mcp' })).toMatchObject({
    transport: 'http',
    url: 'http://127.0.0.1:1/mcp',
    sse: false,
  })
})

test('variables are filled in, and paths start from the workspace', async () => {
  const config = {
    command: './run',
    args: ['${A}', '${B:-b}', '${env:A}', '${workspaceFolder}/x', 'build/index.js', '@scope/name', '.'],
    envFile: '.env',
    env: { OWN: '${C:-}' },
  }
  const { dir, ...server } = await load(config, {
    env: { A: 'a' },
    name: '.cursor/mcp.json',
    files: { 'build/index.js': '', '.env': 'FROM_FILE=1' },
  })
  expect(server).toMatchObject({
    command: `${dir}/run`,
    args: ['a', 'b', 'a', `${dir}/x`, 'build/index.js', '@scope/name', dir],
    env: { FROM_FILE: '1', OWN: '' },
  })
})

test('what is named like a secret is redacted, and nothing else', async () => {
  const args = [
    '--api-key',
    'secret-one',
    '--token=secret-two',
    '--header',
    'Authorization: Bearer secret-three',
    'postgres://me:secret-four@db/x',
    '--region',
    'europe-west',
  ]
  const local = await load(
    {
      command: 'shop',
      args,
      env: { SHOP_API_KEY: 'secret-five', DATA: '${MY_TOKEN}', KEYBOARD_LAYOUT: 'plain-value', PGPASSWORD: 'postgres' },
    },
    { env: { MY_TOKEN: 'secret-six' } },
  )
  expect(local.secrets).toEqual([
    'secret-six',
    'secret-one',
    'secret-two',
    'secret-three',
    'secret-four',
    'secret-five',
  ])
  const remote = await load({
    url: 'http://127.0.0.1:1/mcp?tenant=plain-value&apiKey=secret-one',
    headers: { Authorization: 'Bearer secret-two' },
  })
  expect(remote.secrets).toEqual(['secret-one', 'secret-two'])
})

test("a model's tokens and its tokenizer are no secrets", async () => {
  const env = { TOKENIZER: 'cl100k_base', MAX_TOKENS: '10000000', maxOutputTokens: '20000000', TOKEN_LIMIT: '30000000' }
  const secrets = { MAX_BOT_TOKEN: 'secret-one', TOKENIZER_API_KEY: 'secret-two', apiTokens: 'secret-three' }
  const server = await load({ command: 'shop', args: ['--tokenizer', 'o200k_base'], env: { ...env, ...secrets } })
  expect(server.secrets).toEqual(Object.values(secrets))
})

test.each([
  ['{\n"mcpServers": {\n"shop": nope}}', ':3 is not valid JSON'],
  ['{"other":{}}', 'lists no server'],
  ['{"servers":{"far":{}}}', 'has no server "shop". Choose from: far'],
  [{ type: 'ws', url: 'ws://127.0.0.1:1' }, 'has the type "ws"'],
  [{ args: [] }, 'needs a "command"'],
  [{ command: 'shop', env: { A: '${MISSING}' } }, 'needs ${MISSING}. Set it'],
  [{ command: 'shop', env: { A: '${input:token}' } }, 'Only an editor can ask for that'],
])('%j is refused, with the cause', async (config, message) => {
  await expect(load(config)).rejects.toThrow(message)
})

test('a variable that is set but empty is empty, unless it has a default', async () => {
  const { args } = await load({ command: 'shop', args: ['${A}', '${A:-a}'] }, { env: { A: '' } })
  expect(args).toEqual(['', 'a'])
})

test('a container gets the variables that its command line names', async () => {
  const config = { command: 'docker', args: ['run', '-e', 'SHOP_TOKEN', 'shop'] }
  const { env, secrets } = await load(config, { env: { SHOP_TOKEN: 'secret-one', OTHER: 'x' } })
  expect([env.SHOP_TOKEN, env.OTHER, secrets]).toEqual(['secret-one', undefined, ['secret-one']])
})

test('a key that a trial cannot honour is named, without its value', async () => {
  const config = { command: 'shop', cwd: '.', sandboxEnabled: true, description: 'x', timeout: 60, disabled: true }
  const { notes, callTimeoutS } = await load(config)
  expect(callTimeoutS).toBeUndefined()
  expect(notes).toEqual([
    expect.stringContaining('turned off in its config'),
    'Server "shop" in .mcp.json: Its config sets "sandboxEnabled", which has no effect in a trial.',
    expect.stringContaining('"timeout" is not used'),
  ])
})

test('a server starts where its client would start it, unless it is told otherwise', async () => {
  const startOf = async (config, options) => {
    const { dir, cwd, args } = await load(config, { files: { 'server.js': '', 'shop/server.js': '' }, ...options })
    return `${args} in ${cwd ?? 'work'}`.replaceAll(dir, 'project')
  }
  const node = { command: 'node', args: ['server.js'] }
  expect(await startOf(node, { workDir: writeProject({ 'orders.json': '[]' }) })).toBe('server.js in project')
  expect(await startOf({ ...node, cwd: 'shop' })).toBe('server.js in project/shop')
  expect(await startOf(node, { startIn: 'work' })).toBe('project/server.js in work')
})

test('a url without a type is SSE when the server says so, or else when its path does', async () => {
  const server = createServer((request, response) => {
    if (request.headers.authorization !== 'Bearer secret-one') response.writeHead(401).end()
    else if (request.url === '/events') response.writeHead(200).write('event: endpoint\ndata: /messages\n\n')
    else response.writeHead(405).end()
  })
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve))
  onTestFinished(() => void server.close().closeAllConnections())
  const isSse = async (path: string, headers = {}) =>
    (await load({ url: `http://127.0.0.1:${(server.address() as AddressInfo).port}${path}`, headers })).sse
  const headers = { Authorization: 'Bearer secret-one' }
  expect([await isSse('/events', headers), await isSse('/sse', headers)]).toEqual([true, false])
  expect([await isSse('/mcp'), await isSse('/sse')]).toEqual([false, true])
})
