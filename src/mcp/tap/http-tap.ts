import type { IncomingMessage, ServerResponse } from 'node:http'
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

const HEAD_WAIT_MS = 2

interface Route {
  upstream: Upstream
  entrance: LoopbackServer
}

/**
 * A loopback proxy in front of one HTTP server, for one trial. It stands in the measured path, so it passes bytes on
 * before it reads them, and does without abort signals and async iteration, which would double what it adds to a call.
 */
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
    const route = this.#routes.get(url.origin) ?? this.#openRoute(url)
    this.#routes.set(url.origin, route)
    const { username, password, pathname, search } = url
    return Object.assign(new URL((await route).entrance.url), { username, password, pathname, search }).href
  }

  async close(): Promise<void> {
    for (const { entrance, upstream } of await Promise.all(this.#routes.values())) {
      await entrance.close()
      upstream.close()
    }
  }

  async #openRoute(url: URL): Promise<Route> {
    const entrance = await listenOnLoopback((incoming, outgoing) => {
      const chunks: Buffer[] = []
      incoming
        .on('data', (chunk) => chunks.push(chunk))
        .once('end', () => this.#serve(route, Buffer.concat(chunks), outgoing).catch(this.#onError))
    })
    const route: Route = { entrance, upstream: openUpstream(url) }
    return route
  }

  async #serve({ upstream, entrance }: Route, sent: Buffer, outgoing: ServerResponse): Promise<void> {
    const messages = this.#messages
    const { log } = messages
    const { method = '', url: path = '', headers } = outgoing.req
    const arrival = { from: 'agent' as const, link: log.newLink(), atMs: monotonicNow() }
    const { link } = arrival
    let isClosed = false
    let hangUp = (): void => {}
    const noteClose = (by: Side, error?: string): void => {
      if (!isClosed) log.add({ type: 'closed', link, atMs: monotonicNow(), by, error })
      isClosed = true
    }
    outgoing.once('close', () => {
      if (outgoing.writableEnded) return
      noteClose('agent')
      hangUp()
    })

    const text = sent.toString()
    const editing = messages.editor.isIdle
      ? log.later(() => messages.take(text, arrival))
      : messages.take(text, arrival)
    const edited = editing && (await editing)
    if (edited?.back) return void outgoing.writeHead(200, { 'content-type': 'application/json' }).end(edited.back)
    if (this.#delayMs > 0) await sleep(this.#delayMs)
    if (isClosed) return

    const changed = edited && edited.onward !== text ? edited.onward : null
    const asSent = headersFor(headers, entrance.url, upstream.url)
    const response = await new Promise<IncomingMessage | Error>((resolve) => {
      const request = upstream.request(method, path, changed === null ? asSent : mirrorChange(asSent, text, changed))
      hangUp = () => request.destroy()
      request
        .once('response', resolve)
        .on('error', resolve)
        .end(changed ?? sent)
    })
    if (response instanceof Error) {
      noteClose('server', response.message || String(Object(response).code))
      return void outgoing.destroy()
    }

    const status = response.statusCode ?? 502
    log.add({ type: 'http', link, atMs: monotonicNow(), method, status })
    await this.#respond(response, outgoing, link, upstream.url.origin + path)
    // After 202 the answer comes on another stream.
    if (status !== 202) noteClose('server', response.complete ? undefined : 'the connection broke')
    if (!response.complete) {
      outgoing.flushHeaders()
      outgoing.socket?.destroySoon()
    } else if (!outgoing.writableEnded) outgoing.end()
  }

  async #respond(response: IncomingMessage, outgoing: ServerResponse, link: number, url: string): Promise<void> {
    const messages = this.#messages
    const isRaw = messages.editor.isIdle || (outgoing.req.method === 'POST' && !messages.awaitsEdit)
    const headers = passedOn(response.headers, isRaw ? [] : ['content-length', 'content-encoding'])
    const { location } = response.headers
    const target = location !== undefined && URL.canParse(location, url) ? new URL(location, url) : null
    if (target?.protocol.startsWith('http')) headers.location = await this.addressOf(target)
    outgoing.writeHead(response.statusCode ?? 502, headers)
    if (response.destroyed) return
    // The head leaves with the first bytes of the body, in one write, unless the stream stays silent.
    const silence = setTimeout(() => outgoing.flushHeaders(), HEAD_WAIT_MS)
    if (isRaw) response.once('data', () => clearTimeout(silence)).pipe(outgoing)
    await readBody(response, {
      take: (text, atMs, isCutOff) =>
        messages.take(text, { from: 'server', link, atMs }, isCutOff)?.then(({ onward }) => onward) ?? text,
      write: isRaw ? undefined : (text) => outgoing.write(text),
      schedule: (step) => (messages.editor.isIdle ? messages.log.later(step) : step()),
    })
    clearTimeout(silence)
  }
}
