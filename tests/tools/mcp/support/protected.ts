import { once } from 'node:events'
import http from 'node:http'
import { toNodeHandler } from '@modelcontextprotocol/node'
import { createMcpHandler, McpServer } from '@modelcontextprotocol/server'
import Provider from 'oidc-provider'
import { onTestFinished } from 'vitest'

export const CLIENT = { clientId: 'robot', clientSecret: 'robot-secret-8f3a61c2' }

export async function listen(handle) {
  const server = http.createServer(handle)
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => server.close().closeAllConnections())
  return `http://127.0.0.1:${server.address().port}`
}

/**
 * A real authorization server, whose refresh tokens rotate, and an MCP server that takes only its tokens. The server's
 * tool `whoami` answers with the token that it was called with, and `refund` needs a scope that it does not ask for.
 */
export async function startProtected({ lifeS = 3600, clients = [], refreshes = true } = {}) {
  const world = { tokens: [], grants: [], refused: 0, calls: 0, onCall() {}, onAsk() {}, isFailing: false }
  let serveProvider
  const issuer = await listen(async (request, response) => {
    if (request.url === '/token') await world.onAsk()
    if (world.isFailing) response.writeHead(503).end('Busy')
    else serveProvider(request, response)
  })

  const origin = await listen(async (request, response) => {
    const refuse = (status, challenge) =>
      response.writeHead(status, { 'www-authenticate': `Bearer ${challenge}` }).end()
    if (request.url === '/about') {
      return response.end(
        JSON.stringify({ resource: url, authorization_servers: [issuer], scopes_supported: ['read'] }),
      )
    }
    const value = request.headers.authorization?.replace('Bearer ', '')
    const token = value && ((await provider.AccessToken.find(value)) ?? (await provider.ClientCredentials.find(value)))
    // The provider itself allows for clocks that differ.
    if (!token || token.aud !== url || token.exp * 1000 <= Date.now()) {
      if (value) world.refused++
      return refuse(401, `resource_metadata="${origin}/about"`)
    }
    const body = request.method === 'POST' ? JSON.parse(Buffer.concat(await request.toArray())) : undefined
    if (body?.params?.name === 'refund' && !token.scopes.has('write')) {
      return refuse(403, 'error="insufficient_scope", scope="write"')
    }
    if (body?.method === 'tools/call') await world.onCall(++world.calls)
    const handler = createMcpHandler(() => {
      const server = new McpServer({ name: 'shop', version: '1' })
      for (const name of ['whoami', 'refund'])
        server.registerTool(name, {}, () => ({ content: [{ type: 'text', text: value }] }))
      return server
    })
    toNodeHandler(handler)(request, response, body)
  })
  const url = `${origin}/mcp`

  const robot = { grant_types: ['client_credentials'], redirect_uris: [], response_types: [] }
  const provider = new Provider(issuer, {
    clients: [{ client_id: CLIENT.clientId, client_secret: CLIENT.clientSecret, ...robot }, ...clients],
    scopes: ['offline_access', 'read', 'write'],
    cookies: { keys: ['for tests'] },
    features: {
      registration: { enabled: true },
      clientCredentials: { enabled: true },
      revocation: { enabled: true },
      resourceIndicators: { getResourceServerInfo: (_, audience) => ({ scope: 'read write', audience }) },
    },
    ttl: {
      AccessToken: lifeS,
      ClientCredentials: lifeS,
      RefreshToken: 3600,
      Grant: 3600,
      Interaction: 600,
      Session: 600,
    },
    findAccount: (_, accountId) => ({ accountId, claims: () => ({ sub: accountId }) }),
    issueRefreshToken: () => refreshes,
    rotateRefreshToken: true,
  })
  serveProvider = provider.callback()
  const issued = []
  for (const kind of ['access_token', 'client_credentials', 'refresh_token']) {
    provider.on(`${kind}.saved`, (token) => issued.push(token) && world.tokens.push(token.jti))
  }
  provider.on('grant.success', ({ oidc }) => world.grants.push(oidc.params.grant_type))
  provider.on('grant.error', (_, { error }) => world.grants.push(error))
  const revoke = (...kinds) =>
    Promise.all(issued.filter(({ kind }) => kinds.includes(kind)).map((token) => token.destroy()))
  return Object.assign(world, { url, issuer, revoke })
}

/** Does what a person does on the provider's pages, with no browser. Gives the address that it is sent back to. */
export async function consent(page) {
  const cookies = new Map()
  let [url, body] = [page, undefined]
  while (new URL(url).pathname !== '/callback') {
    const headers = { cookie: [...cookies.values()].join('; ') }
    const response = await fetch(url, { method: body ? 'POST' : 'GET', body, headers, redirect: 'manual' })
    for (const cookie of response.headers.getSetCookie()) cookies.set(cookie.split('=')[0], cookie.split(';')[0])
    const [location, text] = [response.headers.get('location'), await response.text()]
    const prompt = /name="prompt" value="(\w+)"/.exec(text)?.[1]
    if (!location && !prompt) throw new Error(text)
    url = new URL(location ?? url, url).href
    body = location ? undefined : new URLSearchParams({ prompt, login: 'tester', password: 'any' })
  }
  return url
}

/** The login page that a running `login` command prints. */
export async function pageOf(command) {
  let printed = ''
  const page = new Promise((resolve) =>
    command.stdout.on('data', (chunk) => {
      printed += chunk
      const [, found] = / {2}(http\S+)\n/.exec(printed) ?? []
      if (found) resolve(found)
    }),
  )
  return Promise.race([page, command.then(({ all }) => Promise.reject(new Error(all)))])
}
