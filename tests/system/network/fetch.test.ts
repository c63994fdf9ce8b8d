import { execFileSync } from 'node:child_process'
import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import http from 'node:http'
import https from 'node:https'
import net from 'node:net'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { expect, onTestFinished, test } from 'vitest'
import { probeSse } from '../../../src/load/config/sse-probe.ts'
import { providerCounter } from '../../../src/profile/counting.ts'
import { createFetch } from '../../../src/system/network/fetch.ts'
import { routeTo } from '../../../src/system/network/route.ts'
import { createOAuthFetch } from '../../../src/tools/mcp/oauth/fetch.ts'
import { tempDir } from '../../tools/mcp/support/opened.ts'

async function listen(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => server.close().closeAllConnections())
  return server.address().port
}

/** A server named shop.test, and a proxy that is all that knows the name, so nothing leaves loopback. */
async function behindProxy(answer) {
  const dir = tempDir()
  const [key, cert] = [join(dir, 'key.pem'), join(dir, 'cert.pem')]
  const request = 'req -x509 -newkey rsa:2048 -nodes -subj /CN=shop -addext subjectAltName=IP:127.0.0.1,DNS:shop.test'
  execFileSync('openssl', [...request.split(' '), '-keyout', key, '-out', cert], { stdio: 'ignore' })
  const port = await listen(https.createServer({ key: readFileSync(key), cert: readFileSync(cert) }, answer))
  const seen = []
  const note = ({ method, url, headers }) => seen.push([method, url, atob(headers['proxy-authorization'].slice(6))])
  const proxy = http.createServer((request, response) => response.end(`${note(request)}`))
  proxy.on('connect', (request, socket) => {
    note(request)
    const inner = net.connect(port, '127.0.0.1', () => socket.write('HTTP/1.1 200 OK\r\n\r\n')).on('error', () => {})
    socket
      .on('error', () => {})
      .pipe(inner)
      .pipe(socket)
  })
  const address = `http://me:p%40ss@127.0.0.1:${await listen(proxy)}`
  return { port, seen, env: { HTTP_PROXY: address, HTTPS_PROXY: address, SSL_CERT_FILE: cert } }
}

test('requests take the proxy, its login and the certificates from the given environment, but not for loopback', async () => {
  const { port, seen, env } = await behindProxy(({ headers }, response) =>
    response.end(`${headers.host} ${headers['proxy-authorization']}`),
  )
  const ask = async (url, given) => (await createFetch(given)(url)).text()
  expect(await ask('https://shop.test/a', env)).toBe('shop.test undefined')
  await ask('http://shop.test/b?c', env)
  expect(await ask(`https://127.0.0.1:${port}`, env)).toBe(`127.0.0.1:${port} undefined`)
  expect(seen).toEqual([
    ['CONNECT', 'shop.test:443', 'me:p@ss'],
    ['GET', 'http://shop.test/b?c', 'me:p@ss'],
  ])
  const untrusting = { HTTPS_PROXY: env.HTTPS_PROXY }
  await expect(ask('https://shop.test', untrusting)).rejects.toThrow('self-signed')
  expect(await ask('https://shop.test', { ...untrusting, NODE_EXTRA_CA_CERTS: env.SSL_CERT_FILE })).toContain(
    'shop.test',
  )
})

test('the SSE probe, counting and OAuth all go through the proxy', async () => {
  const { env } = await behindProxy(async (request, response) => {
    if (request.url === '/events') response.write('event: endpoint\ndata: /messages\n\n')
    else if (request.url === '/token') response.end(`${request.headers['content-type']} ${await text(request)}`)
    else response.end('{"input_tokens":7}')
  })
  expect(await probeSse('https://shop.test/events', {}, env)).toBe(true)
  const counter = await providerCounter(
    { ...env, ANTHROPIC_API_KEY: 'dummy', ANTHROPIC_BASE_URL: 'https://shop.test' },
    'm',
  )
  expect(await counter.request({ system: [], tools: [], messages: [] })).toBe(7)
  const sent = { method: 'POST', body: new URLSearchParams({ a: 'b c' }) }
  const answer = await createOAuthFetch(env)('https://shop.test/token', sent)
  expect(await answer.text()).toBe('application/x-www-form-urlencoded a=b+c')
})

test('a redirect is followed unless the request says not to, and the end closes what is still open', async () => {
  const server = http.createServer(({ url }, response) =>
    url === '/old' ? response.writeHead(307, { location: '/new' }).end() : response.write('begun'),
  )
  const url = `http://127.0.0.1:${await listen(server)}/old`
  const ended = new AbortController()
  const fetch = createFetch({}, ended.signal)
  expect((await fetch(url, { redirect: 'manual' })).headers.get('location')).toBe('/new')
  const open = await fetch(url)
  expect(open.status).toBe(200)
  ended.abort()
  await expect(open.text()).rejects.toThrow()
  await expect(fetch(url)).rejects.toThrow('aborted')
})

test.each([
  ['', true],
  ['*', false],
  ['other.test, API.shop.test', false],
  ['shop.test', false],
  ['.shop.test', false],
  ['*.shop.test', false],
  ['hop.test', true],
  ['shop.test:80', false],
  ['shop.test:8080', true],
])('with NO_PROXY=%j, api.shop.test is proxied: %s', (NO_PROXY, isProxied) => {
  const { proxy } = routeTo(new URL('http://api.shop.test'), { http_proxy: '127.0.0.1:3128', NO_PROXY })
  expect(proxy?.href).toBe(isProxied ? 'http://127.0.0.1:3128/' : undefined)
})

test('a proxy that cannot be used is refused without its password, and never bypassed', () => {
  expect(() => routeTo(new URL('https://shop.test'), { HTTPS_PROXY: 'socks5://me:secret@127.0.0.1' })).toThrow(
    /^HTTPS_PROXY is not the address of an HTTP proxy(?!.*secret)/,
  )
})
