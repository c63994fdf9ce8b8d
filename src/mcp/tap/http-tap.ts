import { type IncomingMessage, request as requestHttp, type ServerResponse } from 'node:http'
import { request as requestHttps } from 'node:https'
import { setTimeout as sleep } from 'node:timers/promises'
import { monotonicNow } from '../../process/clock.ts'
import type { LoopbackServer } from '../../process/loopback.ts'
import { listenOnLoopback } from '../../process/loopback.ts'
import type { Side } from '../wire.ts'
import { readBody } from './http-body.ts'
import { headersFor, mirrorChange, passedOn } from './http-headers.ts'
import type { Messages } from './messages.ts'
import type { Upstream } from './upstream.ts'
import { openUpstream } from './upstream.ts'

interface Route extends Upstream {
  origin: string
  entrance: LoopbackServer
}

/** A loopback proxy in front of one HTTP server, for one trial. */
export class HttpTap {
  readonly #messages: Messages
  readonly #delayMs: number
  readonly #onError: (error: unknown) => void
  /** By the real origin. Each has a port of its own, so that the agent keeps credentials from another as it would. */
  readonly #routes = new Map<string, Promise<Route>>()

  constructor(messages: Messages, delayMs: number, onError: (error: unknown) => void) {
    this.#messages = messages
    this.#delayMs = delayMs
    this.#onError = onError
  }

  /** The address that leads to `url` through the tap. */
  async addressOf(url: URL): Promise<string> {
    const route = this.#routes.get(url.origin) ?? this.#openRoute(url.origin)
    this.#routes.set(url.origin, route)
    const { username, password, pathname, search } = url
    return Object.assign(new URL((await route).entrance.url), { username, password, pathname, search }).href
  }

  async close(): Promise<void> {
    for (const { entrance, agent } of await Promise.all(this.#routes.values())) {
      await entrance.close()
      agent.destroy()
    }
  }

  async #openRoute(origin: string): Promise<Route> {
    const entrance = await listenOnLoopback((incoming, outgoing) =>
      this.#serve(route, incoming, outgoing).catch(this.#onError),
    )
    const route: Route = { origin, entrance, ...openUpstream(origin) }
    return route
  }

  async #serve(route: Route, incoming: IncomingMessage, outgoing: ServerResponse): Promise<void> {
    const { log } = this.#messages
    const link = log.newLink()
    const hungUp = new AbortController()
    let isClosed = false
    const noteClose = (by: Side, error?: string): void => {
      if (!isClosed) log.add({ type: 'closed', link, atMs: monotonicNow(), by, error })
      isClosed = true
    }
    outgoing.once('close', () => {
      if (outgoing.writableEnded) return
      noteClose('agent')
      hungUp.abort()
    })

    const sent = await readRequest(incoming)
    if (sent === null) return
    const text = sent.toString()
    const editing = this.#messages.take(text, { from: 'agent', link, atMs: monotonicNow() })
    const edited = editing && (await editing)
    if (edited?.back) return void outgoing.writeHead(200, { 'content-type': 'application/json' }).end(edited.back)
    if (this.#delayMs > 0) await sleep(this.#delayMs)
    if (hungUp.signal.aborted) return

    const { origin, entrance, agent, secureContext } = route
    const isChanged = edited !== null && edited.onward !== text
    const asSent = headersFor(incoming.headers, entrance.url, origin)
    const headers = isChanged ? mirrorChange(asSent, text, edited.onward) : asSent
    const options = {
      method: incoming.method,
      path: incoming.url,
      headers,
      agent,
      secureContext,
      signal: hungUp.signal,
    }
    const response = await new Promise<IncomingMessage | Error>((resolve) => {
      const send = origin.startsWith('https:') ? requestHttps : requestHttp
      send(origin, options, resolve)
        .on('error', resolve)
        .end(isChanged ? edited.onward : sent)
    })
    if (response instanceof Error) {
      noteClose('server', response.message || String(Object(response).code))
      return void outgoing.destroy()
    }

    const status = response.statusCode ?? 502
    log.add({ type: 'http', link, atMs: monotonicNow(), method: incoming.method ?? '', status })
    await this.#respond(response, outgoing, link, new URL(origin + incoming.url))
    // After 202 the answer comes on another stream.
    if (status !== 202) noteClose('server', response.complete ? undefined : 'the connection broke')
    if (response.complete) outgoing.end()
    else outgoing.socket?.destroySoon()
  }

  async #respond(response: IncomingMessage, outgoing: ServerResponse, link: number, url: URL): Promise<void> {
    const messages = this.#messages
    const isRaw = messages.editor.isIdle || (outgoing.req.method === 'POST' && !messages.awaitsEdit)
    const headers = passedOn(response.headers, isRaw ? [] : ['content-length', 'content-encoding'])
    const { location } = response.headers
    const target = location !== undefined && URL.canParse(location, url.href) ? new URL(location, url) : null
    if (target?.protocol.startsWith('http')) headers.location = await this.addressOf(target)
    outgoing.writeHead(response.statusCode ?? 502, headers)
    // A stream may stay silent for long. Any other head leaves with the first bytes of its body.
    if (response.headers['content-length'] === undefined) outgoing.flushHeaders()
    if (response.destroyed) return

    let atMs = monotonicNow()
    response.on('data', () => {
      atMs = monotonicNow()
    })
    if (isRaw) response.pipe(outgoing, { end: false })
    await readBody(response, {
      take: (text, isCutOff) =>
        messages.take(text, { from: 'server', link, atMs }, isCutOff)?.then(({ onward }) => onward) ?? text,
      write: isRaw ? undefined : (text) => outgoing.write(text),
    })
  }
}

/** Null when the agent hung up first. */
function readRequest(incoming: IncomingMessage): Promise<Buffer | null> {
  return incoming.toArray().then(Buffer.concat, () => null)
}
