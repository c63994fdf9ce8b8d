import fs from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { execa } from 'execa'
import { describe, expect, onTestFinished, test } from 'vitest'
import { findFreePort } from '../../../src/system/process/loopback.ts'
import { exchangesOf } from '../../../src/tools/mcp/exchanges.ts'
import { startJob, tempDir } from './support/opened.ts'
import { CLIENT, consent, listen, pageOf, startProtected } from './support/protected.ts'

const cli = (env, ...args) => {
  const options = { env: { PATH: process.env.PATH, ...env }, extendEnv: false, cwd: env.HOME, all: true, reject: false }
  const command = execa(process.execPath, [join(process.cwd(), 'bin/vitest-trials.js'), ...args], options)
  onTestFinished(() => void command.kill())
  return command
}

/** Logs in as on a machine with no browser: the address that the login ends at is pasted. */
async function logIn(env, args, change = (address) => address) {
  const command = cli(env, 'login', ...args, '--no-open')
  command.stdin.write(`${change(await consent(await pageOf(command)))}\n`)
  return command
}

const lastCall = (wire) => exchangesOf(wire).findLast(({ method }) => method === 'tools/call')

describe('client credentials', () => {
  test('the tap adds the token, and renews a refused one unseen and outside the time of the call', async () => {
    const [shop, job] = await Promise.all([startProtected(), startJob()])
    const config = { url: shop.url, oauth: { ...CLIENT, issuer: shop.issuer } }
    const [one, two] = await Promise.all([job.connect(config), job.connect(config)])
    expect([one.server.grant, one.endpoint.headers]).toEqual([{ issuer: shop.issuer, scopes: ['read'] }, {}])
    expect(await one.call('whoami')).toBe(shop.tokens[0])

    await shop.revoke('ClientCredentials')
    shop.onAsk = () => sleep(300)
    expect(await Promise.all([one.call('whoami'), two.call('whoami')])).toEqual([shop.tokens[1], shop.tokens[1]])
    expect(shop.grants).toEqual(['client_credentials', 'client_credentials'])
    const { request, response, failure } = lastCall(await one.end())
    expect([failure, request.heldMs > 290, response.atMs - request.atMs > request.heldMs]).toEqual([null, true, true])
    expect(job.redactor.text(`${shop.tokens} ${CLIENT.clientSecret}`)).toBe(
      '[REDACTED:access_token],[REDACTED:access_token] [REDACTED:client_secret]',
    )
  })

  test('a token is renewed with no call waiting, and an outage of the issuer costs a trial but not the run', async () => {
    const [shop, job] = await Promise.all([startProtected({ lifeS: 3 }), startJob()])
    const config = { url: shop.url, oauth: CLIENT }
    const { call } = await job.connect(config)
    await expect.poll(() => shop.tokens.length, { timeout: 20_000 }).toBeGreaterThan(1)
    shop.isFailing = true
    await shop.revoke('ClientCredentials')
    await expect(
      call('whoami')
        .then(() => shop.revoke('ClientCredentials'))
        .then(() => call('whoami')),
    ).rejects.toThrow(/got no token. HTTP 503/)
    shop.isFailing = false
    expect([await (await job.connect(config)).call('whoami'), job.servers.lapse]).toEqual([expect.any(String), null])
  })

  test('a missing scope stops the run, unless the scopes were chosen', async () => {
    const [shop, job] = await Promise.all([startProtected(), startJob()])
    const chosen = await job.connect({ url: shop.url, oauth: { ...CLIENT, scope: 'read' } })
    await expect(chosen.call('refund')).rejects.toThrow()
    expect([lastCall(await chosen.end()).failure.status, job.servers.lapse]).toEqual([403, null])
    await expect((await job.connect({ url: shop.url, oauth: CLIENT })).call('refund')).rejects.toThrow('lacks a scope')
    expect(job.servers.lapse).toContain("scope: 'read write'")
  })

  test('each mistake is named, and a pinned secret goes nowhere else', async () => {
    const [shop, job] = await Promise.all([startProtected(), startJob()])
    const open = (oauth, more) => job.open({ url: shop.url, oauth, ...more })
    const elsewhere = await listen((_, response) => response.writeHead(404).end())
    await expect(open({ ...CLIENT, issuer: elsewhere })).rejects.toThrow(`but the issuer is pinned to ${elsewhere}`)
    await expect(open({ ...CLIENT, clientSecret: undefined })).rejects.toThrow(
      /empty or missing.*\n.*oauth.clientSecret/,
    )
    await expect(open('yes')).rejects.toThrow('Expected true, or { clientId')
    await expect(open(CLIENT, { bearer: 'fixed' })).rejects.toThrow('has both "oauth" and a bearer')
    await expect(open(true)).rejects.toThrow(`Log in once with: npx vitest-trials login ${shop.url}`)
    await expect(open(CLIENT, { url: elsewhere })).rejects.toThrow('does not seem to use OAuth')
    await expect(open(CLIENT, { url: `${shop.url}x` })).rejects.toThrow('asks for a token for another server')
    await expect(open(CLIENT, { url: `http://127.0.0.1:${await findFreePort()}` })).rejects.toThrow('ECONNREFUSED')
    expect(shop.grants).toEqual([])
    await expect(open({ ...CLIENT, clientSecret: 'wrong-secret' })).rejects.toThrow(
      /invalid_client.*\nCheck its clientId/,
    )
  })

  test('a server that refuses every token stops the run, and a redirect to another origin gets none', async () => {
    const [shop, job] = await Promise.all([startProtected(), startJob()])
    const seen = []
    const elsewhere = await listen(({ headers }, response) =>
      response.writeHead(404).end(`${seen.push(headers.authorization)}`),
    )
    const url = await listen(({ url, headers }, response) => {
      if (url.includes('well-known')) response.writeHead(404).end()
      else response.writeHead(url === '/moved' && headers.authorization ? 307 : 401, { location: elsewhere }).end()
    })
    const oauth = { ...CLIENT, issuer: shop.issuer }
    const ping = async (path) => {
      const { endpoint, fault } = await job.tapped({ url: url + path, oauth })
      return Promise.race([fault, fetch(endpoint.url, { method: 'POST', body: '{}' }).then(({ status }) => status)])
    }
    expect([await ping('/moved'), seen]).toEqual([404, [undefined]])
    expect(await ping('/mcp')).toContain('gets tokens that the server refuses (HTTP 401)')
  })
})

describe('a stored login', () => {
  test('is private, is shared by jobs that refresh it at once, and is removed and revoked by logout', async () => {
    const [shop, env] = [await startProtected(), { HOME: tempDir() }]
    fs.writeFileSync(
      join(env.HOME, '.mcp.json'),
      JSON.stringify({ mcpServers: { shop: { type: 'http', url: shop.url } } }),
    )
    const [login, ...jobs] = await Promise.all([logIn(env, ['.mcp.json', 'shop']), startJob(env), startJob(env)])
    const file = /Stored in: (.*)/.exec(login.all)[1]
    expect([file, join(file, '..')].map((path) => fs.statSync(path).mode & 0o777)).toEqual([0o600, 0o700])
    expect(shop.tokens.filter((token) => login.all.includes(token))).toEqual([])

    const clients = await Promise.all([
      jobs[0].connect({ url: shop.url, oauth: true }),
      jobs[1].connect({ url: `${shop.url}?a=b` }),
    ])
    shop.onAsk = () => sleep(100)
    for (const _ of [1, 2, 3]) {
      await shop.revoke('AccessToken')
      expect(new Set(await Promise.all(clients.map(({ call }) => call('whoami')))).size).toBe(1)
    }
    expect(shop.grants).toEqual(['authorization_code', 'refresh_token', 'refresh_token', 'refresh_token'])
    for (const config of [{ oauth: false }, { headers: { 'X-Api-Key': 'fixed' } }]) {
      expect((await jobs[0].open({ url: shop.url, ...config })).grant).toBeNull()
    }

    expect((await cli(env, 'logout', shop.url)).all).toContain(`and revoked it at ${shop.issuer}`)
    expect(fs.readdirSync(join(file, '..'))).toEqual([])
    await expect(clients[0].call('whoami')).rejects.toThrow('was removed during the run')
  })

  test('that has ended names the command that renews it, with its client and port', async () => {
    const port = String(await findFreePort())
    const client = {
      client_id: 'mine',
      client_secret: 'my-secret-1',
      redirect_uris: [`http://localhost:${port}/callback`],
    }
    const [shop, env] = [
      await startProtected({ clients: [client], refreshes: false }),
      { HOME: tempDir(), MINE: 'my-secret-1' },
    ]
    const entry = { type: 'http', url: shop.url, oauth: { clientId: 'mine', callbackPort: Number(port) } }
    fs.writeFileSync(join(env.HOME, '.mcp.json'), JSON.stringify({ mcpServers: { shop: entry } }))
    const args = [shop.url, '--client-id', 'mine', '--client-secret-env', 'MINE', '--callback-port', port]
    const [login, job] = await Promise.all([
      logIn(env, ['.mcp.json', 'shop', '--client-secret-env', 'MINE']),
      startJob(env),
    ])
    expect(login.all).toContain('No refresh token was given')
    const { server, call } = await job.connect({ url: shop.url, oauth: true })
    expect(server.notes).toEqual([expect.stringContaining('the run will stop if it lasts beyond')])
    await shop.revoke('AccessToken')
    await expect(call('whoami')).rejects.toThrow('has expired or was revoked')
    expect(job.servers.lapse).toContain(`Renew it with: npx vitest-trials login ${args.join(' ')}`)
  })

  test('is not made from an answer of another issuer, a denial, or without PKCE', async () => {
    const [shop, env] = [await startProtected(), { HOME: tempDir() }]
    const bare = await listen(({ url }, response) => {
      const metadata = {
        issuer: bare,
        authorization_endpoint: bare,
        token_endpoint: bare,
        response_types_supported: ['code'],
      }
      response.writeHead(url.includes('authorization-server') ? 200 : 404).end(JSON.stringify(metadata))
    })
    const failures = await Promise.all([
      logIn(env, [shop.url], (address) => address.replace(/iss=[^&]*/, 'iss=http://127.0.0.1:1')),
      logIn(env, [shop.url], (address) => address.replace(/code=[^&]*/, 'error=access_denied')),
      cli(env, 'login', bare, '--no-open'),
    ])
    expect(failures.map(({ exitCode, stderr }) => `${exitCode} ${stderr}`)).toEqual([
      expect.stringMatching(/^2 Issuer mismatch/i),
      expect.stringMatching(/^2 .*did not grant the login \(access_denied\)/),
      expect.stringMatching(/^2 .*does not say that it supports PKCE/),
    ])
    expect([shop.grants, fs.readdirSync(env.HOME)]).toEqual([[], []])
  })
})

describe('a headersHelper', () => {
  /** Takes the key that `wanted` holds, and refuses another with `status`. */
  async function startKeyed(status) {
    const keyed = { wanted: 'key-number-1', seen: [] }
    keyed.url = await listen(({ headers }, response) => {
      keyed.seen.push(headers['x-key'])
      response.writeHead(headers['x-key'] === keyed.wanted ? 200 : status, { 'www-authenticate': 'Bearer' }).end('body')
    })
    return keyed
  }
  const COUNTING = `echo "$CLAUDE_CODE_MCP_SERVER_NAME $CLAUDE_CODE_MCP_SERVER_URL $VAULT $ANTHROPIC_API_KEY" >> runs
    printf '{"X-Key": "key-number-%d"}' $(wc -l < runs)`

  test.each([401, 403])('overrides a fixed header, and runs once more after a %d', async (status) => {
    const [keyed, job] = await Promise.all([
      startKeyed(status),
      startJob({ VAULT: 'v', ANTHROPIC_API_KEY: 'dummy-key-1' }),
    ])
    const { endpoint } = await job.tapped({ url: keyed.url, headersHelper: COUNTING })
    const post = () => fetch(endpoint.url, { method: 'POST', body: '{}', headers: { 'x-key': 'fixed' } })
    expect((await post()).status).toBe(200)
    keyed.wanted = 'key-number-2'
    expect((await post()).status).toBe(200)
    keyed.wanted = 'none'
    const refusal = await post()
    expect([refusal.status, refusal.headers.get('www-authenticate'), await refusal.text()]).toEqual([
      status,
      null,
      'body',
    ])
    expect(keyed.seen).toEqual([1, 1, 2, 2, 3].map((n) => `key-number-${n}`))
    expect(fs.readFileSync(join(job.dir, 'runs'), 'utf8')).toBe(`shop ${keyed.url} v \n`.repeat(3))
    expect(job.redactor.text('key-number-3')).toBe('[REDACTED:x_key]')
  })

  test('that fails is named, and what it printed is not shown', async () => {
    const [keyed, job] = await Promise.all([startKeyed(401), startJob()])
    const open = (headersHelper) => job.open({ url: keyed.url, headersHelper })
    await expect(open('echo locked >&2; exit 3')).rejects.toThrow(/headersHelper.*exited with code 3:\nlocked/)
    for (const printed of ['my-bare-token', '{"a": 1}', '{"a": "my-token\\r\\nb: c"}']) {
      await expect(open(`printf %s '${printed}'`)).rejects.toThrow(/^(?!.*my-).*must print only a JSON object/)
    }
  })
})
