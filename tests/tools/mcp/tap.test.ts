import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import fs from 'node:fs'
import http from 'node:http'
import https from 'node:https'
import net from 'node:net'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { deflateRawSync, deflateSync, gzipSync } from 'node:zlib'
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client'
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio'
import { toNodeHandler } from '@modelcontextprotocol/node'
import { createMcpHandler, McpServer } from '@modelcontextprotocol/server'
import fc from 'fast-check'
import { describe, expect, onTestFinished, test } from 'vitest'
import { z } from 'zod'
import { findFreePort } from '../../../src/system/process/loopback.ts'
import { exchangesOf } from '../../../src/tools/mcp/exchanges.ts'
import { Tap } from '../../../src/tools/mcp/tap/tap.ts'

function tempDir() {
  const dir = fs.mkdtempSync(join(tmpdir(), 'tap '))
  onTestFinished(() => fs.rmSync(dir, { recursive: true, force: true }))
  return dir
}

/** Puts a real tap in front of an endpoint. `close` gives the wire. */
async function tapped(endpoint, { env = {}, hooks = undefined, hidden = [] } = {}) {
  const dir = tempDir()
  const tap = new Tap(dir, { PATH: process.env.PATH, ...env })
  onTestFinished(() => tap.close())
  const [wire, faults] = [[], []]
  const server = {
    name: 's',
    delayMs: 0,
    filter: { only: [], hidden },
    endpoint: endpoint.url
      ? { transport: 'http', ...endpoint }
      : { transport: 'stdio', args: [], env: {}, ...endpoint },
  }
  const opened = await tap.open({
    server,
    hooks,
    onEntries: (entries) => wire.push(...entries),
    onFault: (fault) => faults.push(fault),
  })
  const close = async () => {
    await opened.close()
    expect(faults).toEqual([])
    return wire
  }
  return { ...opened.endpoint, close, dir, tap }
}

const start = ({ command, args, env }) => spawn(command, args, { env })
const node = (code, env = {}) => ({ command: process.execPath, args: ['-e', code], env })
const read = async (stream) => Buffer.concat(await stream.toArray())
const PING = '{"jsonrpc":"2.0","id":1,"method":"ping"}'
const PONG = '{"jsonrpc":"2.0","id":1,"result":{}}'
const post = (url, headers = {}) => fetch(url, { method: 'POST', body: PING, headers })

async function listen(server, protocol = 'http', host = '127.0.0.1') {
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => {
    server.close()
    server.closeAllConnections()
  })
  return `${protocol}://${host}:${server.address().port}`
}

test('any bytes cross a stdio tap unchanged, in both directions', async () => {
  const endpoint = await tapped({ command: '/bin/cat' })
  const pieces = fc.array(
    fc.oneof(fc.uint8Array(), fc.constantFrom('\n', '\r\n', PING, '{"jsonrpc":').map(Buffer.from)),
  )
  for (const chunks of [...fc.sample(pieces, { seed: 1, numRuns: 15 }), [Buffer.alloc(20 * 2 ** 20, 'x')]]) {
    const child = start(endpoint)
    const output = read(child.stdout)
    for (const chunk of chunks) child.stdin.write(chunk)
    child.stdin.end()
    expect((await output).equals(Buffer.concat(chunks))).toBe(true)
  }
  expect((await endpoint.close()).filter(({ type }) => type === 'start')).toHaveLength(16)
  expect(fs.readdirSync(endpoint.dir).sort()).toEqual(['door', 'start.sh'])
})

test('a stdio server keeps its arguments, variables, error output and exit code', async () => {
  const code =
    'console.log(JSON.stringify([process.argv.slice(1), process.env])); console.error("oops"); process.exit(42)'
  const env = { 'app.mode': 'a "b" $c', 'X-Y': '=', PATH: '/nowhere' }
  const args = ['', 'two words', '$HOME', '*']
  const endpoint = await tapped({ command: process.execPath, args: ['-e', code, ...args], env })
  const child = start(endpoint)
  const [output, errors, [exitCode]] = await Promise.all([read(child.stdout), read(child.stderr), once(child, 'exit')])
  const [gotArgs, { PWD, SHLVL, _, __CF_USER_TEXT_ENCODING, ...gotEnv }] = JSON.parse(output)
  expect([gotArgs, gotEnv, String(errors), exitCode]).toEqual([args, env, 'oops\n', 42])
  expect(await endpoint.close()).toContainEqual(expect.objectContaining({ type: 'exit', code: 42 }))
})

test.each(['SIGINT', 'SIGTERM'])("the agent's %s reaches the server", async (signal) => {
  const endpoint = await tapped(
    node(
      `process.on('${signal}', () => { console.log('bye'); process.exit(5) }); console.log('hi'); setInterval(() => {}, 1e3)`,
    ),
  )
  const child = start(endpoint)
  await once(child.stdout, 'readable')
  child.kill(signal)
  const [output, [exitCode]] = await Promise.all([read(child.stdout), once(child, 'exit')])
  expect([String(output), exitCode]).toEqual(['hi\nbye\n', 5])
})

test('a server that its agent left behind is ended with the tap', async () => {
  const endpoint = await tapped(node('console.log(process.pid); setInterval(() => {}, 1e3)'))
  const child = start(endpoint)
  const exited = once(child, 'exit')
  const pid = Number(await once(child.stdout, 'data'))
  await endpoint.tap.close()
  await exited
  expect(() => process.kill(pid, 0)).toThrow('ESRCH')
})

test('past its limit the log keeps only the outline of calls, and the traffic goes on', async () => {
  const flood = `const line = JSON.stringify({ jsonrpc: '2.0', method: 'note', params: { text: 'x'.repeat(1e6) } })
    process.stdin.once('data', () => { for (let n = 0; n < 40; n++) console.log(line); console.log('${PONG}') })`
  const endpoint = await tapped(node(flood))
  const child = start(endpoint)
  child.stdin.end(`${PING}\n`)
  expect((await read(child.stdout)).length).toBeGreaterThan(40e6)
  const wire = await endpoint.close()
  expect(JSON.stringify(wire).length).toBeLessThan(32 * 2 ** 20)
  expect(wire.filter(({ type }) => type === 'limit')).toHaveLength(1)
  expect(exchangesOf(wire)).toMatchObject([{ method: 'ping', response: { omitted: true } }])
})

test.each(['stdio', 'http'])(
  "requests from the server, and its progress, cross on %s: the reference server's do",
  async (transport) => {
    const command = join(process.cwd(), 'node_modules/.bin/mcp-server-everything')
    const env = { PATH: process.env.PATH, PORT: String(await findFreePort()) }
    if (transport === 'http') {
      const server = spawn(command, ['streamableHttp'], { env })
      onTestFinished(() => void server.kill())
      await expect.poll(() => fetch(`http://127.0.0.1:${env.PORT}/`).then(Boolean), { timeout: 30_000 }).toBe(true)
    }
    const endpoint = await tapped(
      transport === 'http' ? { url: `http://127.0.0.1:${env.PORT}/mcp` } : { command, args: ['stdio'], env },
    )
    const client = new Client({ name: 'test', version: '1' }, { capabilities: { elicitation: { form: {} } } })
    client.setRequestHandler('elicitation/create', () => ({ action: 'decline' }))
    await client.connect(
      transport === 'http'
        ? new StreamableHTTPClientTransport(new URL(endpoint.url))
        : new StdioClientTransport({ ...endpoint, stderr: 'ignore' }),
    )
    const steps = []
    await client.callTool(
      { name: 'trigger-long-running-operation', arguments: { duration: 0.3, steps: 3 } },
      { onprogress: ({ progress }) => steps.push(progress) },
    )
    const { content } = await client.callTool({ name: 'trigger-elicitation-request', arguments: {} })
    await client.close()
    expect([steps.slice(0, 2), content[0].text]).toEqual([[1, 2], expect.stringContaining('declined')])
    const wire = await endpoint.close()
    expect(wire).toContainEqual(
      expect.objectContaining({ from: 'server', message: expect.objectContaining({ method: 'elicitation/create' }) }),
    )
    expect(exchangesOf(wire).filter(({ response }) => !response)).toEqual([])
  },
)

test('the 2026 protocol crosses, with hooks that rename a tool or answer for it, and a tool that is hidden', async () => {
  const handler = createMcpHandler(() => {
    const server = new McpServer({ name: 'new', version: '1' })
    const inputSchema = z.object({ region: z.string().meta({ 'x-mcp-header': 'Region' }) })
    for (const name of ['one', 'two', 'secret']) {
      server.registerTool(name, { inputSchema }, ({ region }) => ({
        content: [{ type: 'text', text: `${name} ${region}` }],
      }))
    }
    return server
  })
  const request = ({ params }) =>
    params.name === 'one'
      ? { params: { name: 'two', arguments: { region: 'sé' } } }
      : params.name === 'two'
        ? { result: { content: [] } }
        : undefined
  const endpoint = await tapped(
    { url: await listen(http.createServer(toNodeHandler(handler))) },
    { hooks: { request }, hidden: ['secret'] },
  )
  const client = new Client({ name: 'test', version: '1' }, { versionNegotiation: { mode: 'auto' } })
  await client.connect(new StreamableHTTPClientTransport(new URL(endpoint.url)))
  const call = (name) => client.callTool({ name, arguments: { region: 'eu' } })
  expect(client.getNegotiatedProtocolVersion()).toBe('2026-07-28')
  expect((await client.listTools()).tools.map(({ name }) => name)).toEqual(['one', 'two'])
  expect([(await call('one')).content[0].text, (await call('two')).content]).toEqual(['two sé', []])
  await expect(call('secret')).rejects.toThrow('Unknown tool')
  await client.close()
})

test("a hook's call gets the headers that the tool declares, and its own result says how long it keeps", async () => {
  const handler = createMcpHandler(() => {
    const server = new McpServer({ name: 'modern', version: '1' })
    const header = (name) => z.string().meta({ 'x-mcp-header': name })
    const inputSchema = z.object({
      note: z.string(),
      where: z.object({ region: header('Place') }),
      tenant: header('Tenant').optional(),
    })
    server.registerTool('find', { inputSchema }, (input) => ({
      content: [{ type: 'text', text: JSON.stringify(input) }],
    }))
    server.registerResource('a', 'file:///a', {}, () => ({ contents: [] }))
    return server
  })
  const changed = { note: 'other', where: { region: 'us' }, tenant: '=?base64?x?=' }
  const request = ({ method }) =>
    ({
      'tools/call': { params: { name: 'find', arguments: changed } },
      'resources/read': { result: { contents: [{ uri: 'file:///a', text: 'mine' }] } },
    })[method]
  const endpoint = await tapped(
    { url: await listen(http.createServer(toNodeHandler(handler))) },
    { hooks: { request } },
  )
  const client = new Client({ name: 'test', version: '1' }, { versionNegotiation: { mode: 'auto' } })
  await client.connect(new StreamableHTTPClientTransport(new URL(endpoint.url)))
  await client.listTools()
  const { content } = await client.callTool({ name: 'find', arguments: { note: 'eu', where: { region: 'eu' } } })
  expect(JSON.parse(content[0].text)).toEqual(changed)
  await client.readResource({ uri: 'file:///a' })
  await client.close()
  const { message } = (await endpoint.close()).find(({ from }) => from === 'tap')
  expect(message.result).toMatchObject({ resultType: 'complete', ttlMs: 0, cacheScope: 'private' })
})

test('a subscription that is streamed as plain JSON is not held back by hooks', async () => {
  const notice = '{"jsonrpc":"2.0","method":"notifications/subscriptions/acknowledged"}\n'
  const server = http.createServer((_, response) => {
    response.writeHead(200, { 'content-type': 'application/json' }).write(notice + notice)
  })
  const endpoint = await tapped({ url: await listen(server) }, { hooks: { response: () => undefined } })
  const { body } = await fetch(endpoint.url, { method: 'POST', body: PING.replace('ping', 'subscriptions/listen') })
  expect(Buffer.from((await body.getReader().read()).value).toString()).toBe(notice + notice)
  const sent = (await endpoint.close()).filter(({ from }) => from === 'server')
  expect(sent.map(({ type }) => type)).toEqual(['message', 'message'])
})

describe.each([[undefined], [{ response: () => ({ changed: true }) }]])('an answer, with the hooks %o,', (hooks) => {
  test.each([
    ['in events after a byte order mark', { 'content-type': 'text/event-stream' }, `\uFEFFdata: ${PONG}\n\n`],
    ['in JSON after a byte order mark', {}, `\uFEFF${PONG}`],
    ['in raw deflate', { 'content-encoding': 'deflate' }, deflateRawSync(PONG)],
    ['in deflate', { 'content-encoding': 'deflate' }, deflateSync(PONG)],
  ])('is read %s', async (_, headers, body) => {
    const url = await listen(http.createServer((_, response) => response.writeHead(200, headers).end(body)))
    const endpoint = await tapped({ url }, { hooks })
    expect(await (await post(endpoint.url)).text()).toContain(hooks ? '"result":{"changed":true}' : PONG)
    expect(exchangesOf(await endpoint.close())).toMatchObject([{ response: { message: { id: 1 } }, failure: null }])
  })
})

test('a redirect stays on the wire, and another origin is still another', async () => {
  const seen = []
  const elsewhere = await listen(
    http.createServer(({ headers }, response) => response.end(String(seen.push(headers.authorization) && PONG))),
  )
  const home = await listen(
    http.createServer(({ url, headers }, response) => {
      seen.push(headers.authorization)
      response.writeHead(307, { location: url === '/mcp' ? `http://${headers.host}/mcp/` : `${elsewhere}/there` }).end()
    }),
  )
  const endpoint = await tapped({ url: `${home}/mcp` })
  expect(await (await post(endpoint.url, { authorization: 'Bearer t' })).text()).toBe(PONG)
  expect(seen).toEqual(['Bearer t', 'Bearer t', undefined])
  expect((await endpoint.close()).flatMap(({ status }) => status ?? [])).toEqual([307, 307, 200])
})

test('a compressed answer is passed on as it is, and read for the log', async () => {
  const url = await listen(
    http.createServer((_, response) => response.writeHead(200, { 'content-encoding': 'gzip' }).end(gzipSync(PONG))),
  )
  const endpoint = await tapped({ url })
  const response = await post(endpoint.url)
  expect([response.headers.get('content-encoding'), await response.text()]).toEqual(['gzip', PONG])
  expect(exchangesOf(await endpoint.close())).toMatchObject([{ response: { message: JSON.parse(PONG) } }])
})

/** A server that answers each request with these bytes, one at a time, and hangs up. */
async function dripping(bytes) {
  const server = net.createServer({ noDelay: true }, (socket) =>
    socket.once('data', async () => {
      for (const byte of Buffer.from(bytes))
        await new Promise((resolve) => socket.write(Buffer.of(byte), () => setTimeout(resolve)))
      socket.end()
    }),
  )
  return listen(Object.assign(server, { closeAllConnections() {} }))
}

describe.each([[undefined], [{ response: () => undefined }]])('with the hooks %o', (hooks) => {
  test.each([
    ['ends with the connection', `HTTP/1.0 200 OK\r\n\r\n${PONG}`],
    ['follows an interim response', `HTTP/1.1 103 Early\r\n\r\nHTTP/1.1 200 OK\r\nContent-Length: 36\r\n\r\n${PONG}`],
    [
      'is chunked',
      `HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1\r\n{\r\n23\r\n${PONG.slice(1)}\r\n0\r\n\r\n`,
    ],
  ])('an answer that comes byte by byte, and %s, crosses', async (_, bytes) => {
    const endpoint = await tapped({ url: await dripping(bytes) }, { hooks })
    expect(await (await post(endpoint.url)).text()).toBe(PONG)
    expect(exchangesOf(await endpoint.close())).toMatchObject([{ failure: null, response: { message: { id: 1 } } }])
  })

  test.each([
    ['SSH-2.0-OpenSSH\r\n', 'was lost (what it sent is not HTTP)'],
    ['HTTP/1.1 200 OK\r\nContent-Length: 36\r\n\r\n{', 'was lost (the connection broke)'],
  ])('the answer %j fails for the agent too', async (bytes, reason) => {
    const endpoint = await tapped({ url: await dripping(bytes) }, { hooks })
    await expect(post(endpoint.url).then((response) => response.text())).rejects.toThrow()
    expect(exchangesOf(await endpoint.close())).toMatchObject([{ failure: { reason } }])
  })
})

test('a server that closes its idle connection while a hook holds a request has not failed', async () => {
  const server = http.createServer((_, response) => response.end(PONG))
  const request = () => {
    server.closeIdleConnections()
    return new Promise((resolve) => setTimeout(resolve, 200))
  }
  const endpoint = await tapped({ url: await listen(server) }, { hooks: { request } })
  const agent = new http.Agent({ keepAlive: true, maxSockets: 1 })
  for (const _ of [1, 2]) {
    const [response] = await once(http.request(endpoint.url, { method: 'POST', agent }).end(PING), 'response')
    expect(String(await read(response))).toBe(PONG)
  }
})

test('a foreign Host or Origin is refused', async () => {
  const endpoint = await tapped({ url: await listen(http.createServer((_, response) => response.end(PONG))) })
  for (const headers of [{ host: 'example.test' }, { origin: 'https://example.test' }]) {
    expect((await once(http.get(endpoint.url, { headers }), 'response'))[0].resume().statusCode).toBe(403)
  }
  expect(await endpoint.close()).toEqual([])
})

test('an error status and a server that is down are failures in transit, and no port is left', async () => {
  const failing = await tapped({
    url: await listen(http.createServer((_, response) => response.writeHead(503).end('Busy'))),
  })
  const down = await tapped({ url: `http://127.0.0.1:${await findFreePort()}` })
  expect(await (await post(failing.url)).text()).toBe('Busy')
  await expect(post(down.url)).rejects.toThrow()
  expect(exchangesOf(await failing.close())).toMatchObject([{ failure: { status: 503 } }])
  expect(exchangesOf(await down.close())).toMatchObject([
    { failure: { reason: expect.stringContaining('ECONNREFUSED') } },
  ])
  await expect(post(failing.url)).rejects.toThrow()
})

test("HTTPS follows the user's certificates and proxy", async () => {
  const dir = tempDir()
  const [key, cert] = [join(dir, 'key.pem'), join(dir, 'cert.pem')]
  const names = 'subjectAltName=IP:127.0.0.1,DNS:shop.test'
  execFileSync(
    'openssl',
    [
      'req',
      '-x509',
      '-newkey',
      'rsa:2048',
      '-nodes',
      '-subj',
      '/CN=shop',
      '-addext',
      names,
      '-keyout',
      key,
      '-out',
      cert,
    ],
    { stdio: 'ignore' },
  )
  const answer = ({ headers }, response) => response.end(headers.host)
  const url = await listen(
    https.createServer({ key: fs.readFileSync(key), cert: fs.readFileSync(cert) }, answer),
    'https',
  )
  const { host, port } = new URL(url)
  const ask = async (address, env) => (await post((await tapped({ url: address }, { env })).url)).text()

  await expect(ask(url, {})).rejects.toThrow()
  expect([await ask(url, { NODE_EXTRA_CA_CERTS: cert }), await ask(url, { SSL_CERT_FILE: cert })]).toEqual([host, host])

  // The proxy is all that knows the name, so nothing is looked up or leaves loopback.
  const proxy = http.createServer((request, response) => response.end(`proxied ${request.url}`))
  proxy.on('connect', (_, socket) => {
    const inner = net.connect(Number(port), '127.0.0.1', () => socket.write('HTTP/1.1 200 OK\r\n\r\n'))
    socket
      .on('error', () => {})
      .pipe(inner.on('error', () => {}))
      .pipe(socket)
  })
  const proxyUrl = await listen(proxy)
  const env = { HTTPS_PROXY: proxyUrl, HTTP_PROXY: proxyUrl, SSL_CERT_FILE: cert }
  expect(await ask('https://shop.test/mcp', env)).toBe('shop.test')
  expect(await ask('http://shop.test/mcp', env)).toBe('proxied http://shop.test/mcp')
  expect(await ask(url, env)).toBe(host)
})
