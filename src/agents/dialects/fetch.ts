import { once } from 'node:events'
import http from 'node:http'
import { Readable } from 'node:stream'
import { upstreamOf } from '../../tools/mcp/tap/upstream.ts'

const WITHOUT_BODY = [204, 205, 304]

/**
 * A `fetch` for one trial. Node's own ignores the user's proxy and gives up on a reply after five minutes, and it would
 * hand a later trial a connection that is open already.
 */
export function createFetch(ended: AbortSignal): typeof fetch {
  const pools = new Map<string, http.Agent>()
  ended.addEventListener('abort', () => {
    for (const pool of pools.values()) pool.destroy()
  })

  return async (input, { method = 'GET', headers, body, signal } = {}) => {
    ended.throwIfAborted()
    const url = new URL(input instanceof Request ? input.url : input)
    const upstream = upstreamOf(url)
    const agent = pools.get(url.origin) ?? new http.Agent({ keepAlive: true })
    pools.set(url.origin, agent)
    agent.createConnection = (_, connected) => {
      const done = connected as (error: Error | null, socket?: unknown) => void
      upstream.connect().then((socket) => done(null, socket), done)
      return undefined
    }
    const request = http.request({
      ...{ agent, method, signal: signal ?? ended, path: upstream.prefix + url.pathname + url.search },
      headers: { ...Object.fromEntries(new Headers(headers)), ...upstream.headers, host: url.host },
    })
    request.on('error', () => {}).end(body ?? undefined)
    const [response]: http.IncomingMessage[] = await once(request, 'response')
    if (!response) throw new Error('No response.')
    const { statusCode: status = 502, headersDistinct } = response
    const pairs = Object.entries(headersDistinct).flatMap(([name, values = []]) => values.map((value) => [name, value]))
    const stream = WITHOUT_BODY.includes(status) ? void response.resume() : Readable.toWeb(response)
    return new Response(stream as ReadableStream | undefined, { status, headers: pairs as [string, string][] })
  }
}
