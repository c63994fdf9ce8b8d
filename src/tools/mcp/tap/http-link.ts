import type { Socket } from 'node:net'
import { setTimeout as sleep } from 'node:timers/promises'
import { describeError } from '../../../system/errors.ts'
import { monotonicNow, toTenths } from '../../../system/process/clock.ts'
import { isForeign } from '../../../system/process/loopback.ts'
import { objectIn, parseJson } from '../../../system/text/json.ts'
import { headersFor, mirrorChange } from './http-headers.ts'
import { RefusalScreen, type Signer } from './http-refusal.ts'
import { HttpResponse } from './http-response.ts'
import type { SseSessions } from './http-sessions.ts'
import type { Head, Headers } from './http-stream.ts'
import { formatMessage, readHttp } from './http-stream.ts'
import type { Messages } from './messages.ts'
import type { Upstream } from './upstream.ts'

export interface LinkSetting {
  messages: Messages
  upstream: Upstream
  /** The origin that the agent was given in the server's place. */
  entrance: string
  delayMs: number
  /** Null when the tap adds no credentials. */
  signer: Signer | null
  sessions: SseSessions | null
  addressOf(url: URL): Promise<string>
  onError(error: unknown): void
}

/** A request as the server is to get it, but for the credentials. */
interface Outgoing {
  link: number
  method: string
  firstLine: string
  headers: Headers
  body: Buffer | string
}

/** One connection of the agent, and one to the server for it. When either ends, so does the other. */
export class HttpLink {
  /** Settles when both have ended, and the log has what they carried. */
  readonly closed: Promise<void>
  readonly #agent: Socket
  readonly #setting: LinkSetting
  #server: Socket | undefined
  /** To the latest request that is meant for the server. */
  #response: HttpResponse | undefined
  #isHolding = false
  /** Gets the server's bytes in the response's place, while they may be a refusal. */
  #screen: ((chunk: Buffer, atMs: number) => void) | undefined

  constructor(agent: Socket, setting: LinkSetting) {
    this.#agent = agent
    this.#setting = setting
    let head: Head
    const chunks: Buffer[] = []
    const requests = readHttp('REQUEST', {
      onHead: (arrived) => {
        head = arrived
        return false
      },
      onBody: (chunk) => chunks.push(chunk),
      onEnd: () => this.#send(head, Buffer.concat(chunks.splice(0))).catch(setting.onError),
    })
    agent.on('data', (chunk: Buffer) => requests.push(chunk) || agent.destroy())
    agent.on('error', () => {}).on('drain', () => this.#server?.resume())
    this.closed = new Promise((resolve) => agent.once('close', resolve)).then(async () => {
      this.#response?.close('agent', monotonicNow())
      this.#server?.destroy()
      setting.messages.log.flush()
      await this.#response?.done.catch(setting.onError)
    })
  }

  close(): Promise<void> {
    this.#agent.destroy()
    return this.closed
  }

  async #send({ method, path, headers }: Head, sent: Buffer): Promise<void> {
    const { messages, upstream, entrance, delayMs, sessions, addressOf } = this.#setting
    if (isForeign({ host: headers.host?.join(), origin: headers.origin?.join() })) {
      return void this.#agent.end(formatMessage('HTTP/1.1 403 Forbidden', {}, 'Foreign Host or Origin'))
    }
    const url = upstream.url.origin + path
    const stream = method === 'POST' ? sessions?.streamFor(url) : undefined
    const link = messages.log.newLink()
    const arrival = { from: 'agent' as const, link, atMs: monotonicNow(), ...(stream && { stream: stream.link }) }
    const onGarbage = (): void => void this.#server?.destroy(new Error('what it sent is not HTTP'))
    const write = this.#write
    this.#response = new HttpResponse({ link, method, url, messages, sessions, addressOf, onGarbage, write })
    this.#isHolding = true
    const take = (): ReturnType<Messages['take']> => messages.take(sent.toString(), arrival)
    const editing = messages.editor.isIdle ? messages.log.later(take) : take()
    const edited = editing && (await editing)
    if (edited?.back) {
      this.#response = undefined
      stream?.send(edited.back)
      return this.#write(
        stream
          ? formatMessage('HTTP/1.1 202 Accepted', {}, '')
          : formatMessage('HTTP/1.1 200 OK', { 'content-type': ['application/json'] }, edited.back),
      )
    }
    if (delayMs > 0) await sleep(delayMs)

    const changed = edited && edited.onward !== sent.toString() ? edited.onward : null
    const asSent = Object.assign(headersFor(headers, entrance, upstream.url), upstream.headers)
    const onward = changed === null ? asSent : mirrorChange(asSent, sent.toString(), changed, messages.inputSchemas)
    const firstLine = `${method} ${upstream.prefix}${path} HTTP/1.1`
    await this.#forward({ link, method, firstLine, headers: onward, body: changed ?? sent }, 0)
  }

  async #forward(outgoing: Outgoing, retries: number): Promise<void> {
    const { signer } = this.#setting
    if (signer && Date.now() >= (signer.lease.expiresAt ?? Number.POSITIVE_INFINITY)) {
      const sinceMs = monotonicNow()
      await signer.renew(null)
      this.#logRenewal(outgoing, sinceMs, null)
    }
    const server = this.#server ?? (await this.#connect())
    if (this.#agent.destroyed) return void server?.destroy()
    const { firstLine, headers, body } = outgoing
    for (const [name, value] of Object.entries(signer?.lease.headers ?? {})) headers[name] = [value]
    if (signer) this.#watchForRefusal(signer, outgoing, retries)
    this.#isHolding = false
    server?.write(formatMessage(firstLine, headers, body))
  }

  /** A request that the server refuses is sent again with renewed credentials, and the agent never knows. */
  #watchForRefusal(signer: Signer, outgoing: Outgoing, retries: number): void {
    const [screen, sent, sentAtMs] = [new RefusalScreen(), signer.lease.headers, monotonicNow()]
    const pass = (atMs: number): void => {
      this.#screen = undefined
      this.#response?.push(screen.release(), atMs)
    }
    const decide = async (refusal: { status: number; challenge: string }, atMs: number): Promise<void> => {
      this.#isHolding = true
      const isVital = this.#isVital(outgoing)
      if (!(await signer.renew({ ...refusal, sent, retries, isVital }))) {
        this.#isHolding = false
        pass(atMs)
        return this.#server ? undefined : this.#lose(undefined)
      }
      // The rest of the refusal may still be on its way.
      this.#server?.destroy()
      this.#server = undefined
      if (!(await this.#connect())) return
      this.#logRenewal(outgoing, sentAtMs, refusal.status)
      await this.#forward(outgoing, retries + 1)
    }
    this.#screen = (chunk, atMs) => {
      const verdict = screen.push(chunk)
      if (verdict === 'passes') pass(atMs)
      else if (verdict) decide(verdict, atMs).catch(this.#setting.onError)
    }
  }

  /** Servers that work may refuse a stream for their own messages, the end of a session, or the newer handshake. */
  #isVital({ method, body }: Outgoing): boolean {
    if (method === 'GET') return this.#setting.sessions !== null
    return method === 'POST' && objectIn(parseJson(body.toString())).method !== 'server/discover'
  }

  #logRenewal({ link }: Outgoing, sinceMs: number, status: number | null): void {
    const atMs = monotonicNow()
    this.#setting.messages.log.add({ type: 'renewed', link, atMs, status, heldMs: toTenths(atMs - sinceMs) })
  }

  async #connect(): Promise<Socket | undefined> {
    const server = await this.#setting.upstream.connect().catch((error) => this.#lose(error))
    if (!server) return undefined
    const onGone = (error?: Error): void => {
      if (this.#server !== server) return
      this.#server = undefined
      // A server may close an idle connection while a hook or the delay holds the next request.
      if (!this.#isHolding) this.#lose(error)
    }
    this.#server = server.on('error', onGone).once('close', () => onGone())
    return server.on('data', (chunk: Buffer) => {
      if (this.#screen) this.#screen(chunk, monotonicNow())
      else this.#response?.push(chunk, monotonicNow())
    })
  }

  #lose(error: unknown): undefined {
    // Node gives no message when it has tried several addresses.
    const reason = error === undefined ? undefined : describeError(error) || String(Object(error).code)
    this.#response?.close('server', monotonicNow(), reason)
    const hangUp = (): void => this.#agent.destroySoon()
    void Promise.resolve(this.#response?.done).then(hangUp, hangUp)
  }

  readonly #write = (data: Buffer | string): void => {
    if (this.#agent.writable && !this.#agent.write(data)) this.#server?.pause()
  }
}
