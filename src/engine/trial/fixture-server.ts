import { getRequestListener } from '@hono/node-server'
import { Hono } from 'hono'
import { bodyLimit } from 'hono/body-limit'
import type { FixtureRequest } from '../../core/task.ts'
import type { Awaitable } from '../../system/process/awaitable.ts'
import { monotonicNow } from '../../system/process/clock.ts'
import { type LoopbackServer, listenOnLoopback } from '../../system/process/loopback.ts'
import { describeThrow } from '../../system/thrown-at.ts'

const MAX_BODY_BYTES = 2 ** 20
const MAX_REQUESTS = 1000

export interface FixtureServer extends LoopbackServer {
  /** Every request, with its time on the clock of `monotonicNow`. */
  requests: (FixtureRequest & { at: number })[]
  /** Why the world was not served as the task meant it. */
  faults: string[]
}

type Render = (request: FixtureRequest, fixtureUrl: string) => Awaitable<string | Response | undefined>

/** Serves one trial's pages from memory, and logs what was asked for. */
export async function startFixtureServer(render: Render): Promise<FixtureServer> {
  const requests: FixtureServer['requests'] = []
  const faults: string[] = []
  const app = new Hono<{ Variables: { request: FixtureRequest } }>()

  // Logged before the body is read: a request that is turned away was still made.
  app.use(async (c, next) => {
    if (requests.length >= MAX_REQUESTS) {
      faults[0] ??= `The fixture server got more than its limit of ${MAX_REQUESTS} requests.`
      return c.text('Too many requests', 429)
    }
    const request = { method: c.req.method, path: c.req.path, query: c.req.query(), body: '', at: monotonicNow() }
    requests.push(request)
    c.set('request', request)
    return next()
  })
  app.use(bodyLimit({ maxSize: MAX_BODY_BYTES, onError: (c) => c.text('Body too large', 413) }))
  app.all('*', async (c) => {
    const request = c.get('request')
    request.body = await c.req.text()
    try {
      const page = await render(request, server.url)
      return typeof page === 'string' ? c.html(page) : (page ?? c.notFound())
    } catch (error) {
      faults.push(`renderResponse failed on ${request.method} ${request.path}: ${describeThrow(error)}`)
      return c.text('Internal error', 500)
    }
  })
  app.onError((_, c) => c.text('Bad request', 400))

  // By default the adapter replaces the global Request and Response, and the worker is the definition's too.
  const server = await listenOnLoopback(getRequestListener(app.fetch, { overrideGlobalObjects: false }))
  return { ...server, requests, faults }
}
