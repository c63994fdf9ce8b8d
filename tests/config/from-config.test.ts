// biome-ignore-all lint/suspicious/noTemplateCurlyInString: MCP configs use this syntax for their variables.
import fs from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { expect, onTestFinished, test } from 'vitest'
import { fromConfig } from '../../src/config/from-config.ts'

async function load(config, { env = {}, name = '.mcp.json', files = {} } = {}) {
  const dir = fs.mkdtempSync(join(tmpdir(), 'cönfig '))
  onTestFinished(() => fs.rmSync(dir, { recursive: true }))
  const text = typeof config === 'string' ? config : JSON.stringify({ mcpServers: { shop: config } })
  for (const [path, content] of Object.entries({ ...files, [name]: text })) {
    fs.mkdirSync(dirname(join(dir, path)), { recursive: true })
    fs.writeFileSync(join(dir, path), content)
  }
  const server = fromConfig(pathToFileURL(join(dir, name)), 'shop')
  const secrets = new Set()
  const result = await server.configure({ env, addSecret: (_, value) => secrets.add(value) })
  return { dir, transport: server.transport, ...result, secrets: [...secrets] }
}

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

test.each([undefined, 'http', 'streamable-http', 'streamableHttp', 'HTTP'])(
  'the type %s with a url is HTTP',
  async (type) => {
    expect(await load({ type, url: 'https://shop.example/mcp' })).toMatchObject({
      transport: 'http',
      url: 'https://shop.example/mcp',
    })
  },
)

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
    args: ['a', 'b', 'a', `${dir}/x`, `${dir}/build/index.js`, '@scope/name', dir],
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
    'secret-one',
    'secret-two',
    'secret-three',
    'secret-four',
    'secret-five',
    'secret-six',
  ])
  const remote = await load({
    url: 'https://shop.example/mcp?tenant=plain-value&apiKey=secret-one',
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
  [{ type: 'sse', url: 'https://shop.example/sse' }, 'uses the SSE transport'],
  [{ args: [] }, 'needs a "command"'],
  [{ command: 'shop', cwd: '/elsewhere' }, 'sets "cwd"'],
  [{ command: 'shop', env: { A: '${MISSING}' } }, 'needs ${MISSING}. Set it'],
  [{ command: 'shop', env: { A: '${input:token}' } }, 'Only an editor can ask for that'],
])('%j is refused, with the cause', async (config, message) => {
  await expect(load(config)).rejects.toThrow(message)
})
