import { Readable } from 'node:stream'
import type { Dispatcher } from 'undici'
import { library } from '../libraries.ts'
import type { Environment } from '../process/environment.ts'
import { routeTo } from './route.ts'

const WITHOUT_BODY = [204, 205, 304]
const MOST_REDIRECTS = 20

/**
 * A `fetch` that honours the proxy and certificate variables of `env`, as Node's own does not. It takes a URL and a body
 * of text or form fields, asks for no compression, and waits for an answer as long as the request's `signal` allows.
 *
 * @param ended Closes its connections, which no other `fetch` shares.
 */
export function createFetch(env: Environment, ended?: AbortSignal): typeof fetch {
  let dispatchers: ReturnType<typeof createDispatchers> | undefined
  ended?.addEventListener('abort', () => void dispatchers?.manual.destroy().catch(() => {}))

  // undici's own `fetch` would add more to the latency of a call, and gives no instance of the global Response.
  return async (input, { method = 'GET', headers, body, signal, redirect = 'follow' } = {}) => {
    ended?.throwIfAborted()
    const { origin, pathname, search } = new URL(input instanceof Request ? input.url : input)
    const isForm = body instanceof URLSearchParams
    if (body && !isForm && typeof body !== 'string') throw new TypeError('The body must be text or URLSearchParams.')
    const usual = {
      'user-agent': 'vitest-trials',
      ...(isForm && { 'content-type': 'application/x-www-form-urlencoded' }),
    }
    dispatchers ??= createDispatchers(env)
    const answer = await dispatchers[redirect === 'follow' ? 'follow' : 'manual'].request({
      origin,
      path: pathname + search,
      method: method.toUpperCase(),
      headers: { ...usual, ...Object.fromEntries(new Headers(headers)) },
      body: body?.toString(),
      signal,
      headersTimeout: 0,
      bodyTimeout: 0,
    })
    const stream = WITHOUT_BODY.includes(answer.statusCode) ? void answer.body.dump() : Readable.toWeb(answer.body)
    const pairs = Object.entries(answer.headers).flatMap(([name, values = []]) =>
      [values].flat().map((value): [string, string] => [name, value]),
    )
    return new Response(stream as ReadableStream | undefined, { status: answer.statusCode, headers: pairs })
  }
}

function createDispatchers(env: Environment): Record<'manual' | 'follow', Dispatcher> {
  const { Agent, Pool, ProxyAgent, interceptors } = library('undici')
  const reach = (origin: string | URL): Dispatcher => {
    const { proxy, proxyLogin: token, secureContext } = routeTo(new URL(origin), env)
    const tls = { secureContext }
    return proxy
      ? new ProxyAgent({ uri: proxy.origin, token, proxyTunnel: false, proxyTls: tls, requestTls: tls })
      : new Pool(origin, { connect: tls })
  }
  const manual = new Agent({ factory: reach })
  return { manual, follow: manual.compose(interceptors.redirect({ maxRedirections: MOST_REDIRECTS })) }
}
