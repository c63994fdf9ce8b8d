import type { Socket } from 'node:net'
import { setTimeout as sleep } from 'node:timers/promises'
import { describeError } from '../../errors/errors.ts'
import { monotonicNow } from '../../process/clock.ts'
import { isForeign } from '../../process/loopback.ts'
import { headersFor, mirrorChange } from './http-headers.ts'
import { HttpResponse } from './http-response.ts'
import type { Head } from './http-stream.ts'
import { formatMessage, readHttp } from './http-stream.ts'
import type { Messages } from './messages.ts'
import type { Upstream } from './upstream.ts'

export interface Passage {
  messages: Messages
  upstream: Upstream
  /** The origin that the agent was given in the server's place. */
  entrance: string
  delayMs: number
  addressOf(url: URL): Promise<string>
  onError(error: unknown): void
}

/** One connection of the agent, and one to the server for it. When either ends, so does the other. */
export class HttpLink {
  /** Settles when both have ended, and the log has what they carried. */
  readonly closed: Promise<void>
  readonly #agent: Socket
  readonly #passage: Passage
  #server: Socket | undefined
  /** To the latest request that is meant for the server. */
  #response: HttpResponse | undefined
  #isHolding = false

  constructor(agent: Socket, passage: Passage) {
    this.#agent = agent
    this.#passage = passage
    let head: Head
    const chunks: Buffer[] = []
    const requests = readHttp('REQUEST', {
      onHead: (arrived) => {
        head = arrived
        return false
      },
      onBody: (chunk) => chunks.push(chunk),
      onEnd: () => this.#send(head, Buffer.concat(chunks.splice(0))).catch(passage.onError),
    })
    agent.on('data', (chunk: Buffer) => requests.push(chunk) || agent.destroy())
    agent.on('error', () => {}).on('drain', () => this.#server?.resume())
    this.closed = new Promise((resolve) => agent.once('close', resolve)).then(async () => {
      this.#response?.close('agent', monotonicNow())
      this.#server?.destroy()
      passage.messages.log.flush()
      await this.#response?.done.catch(passage.onError)
    })
  }

  close(): Promise<void> {
    this.#agent.destroy()
    return this.closed
  }

  async #send({ method, path, headers }: Head, sent: Buffer): Promise<void> {
    const { messages, upstream, entrance, delayMs, addressOf } = this.#passage
    if (isForeign({ host: headers.host?.join(), origin: headers.origin?.join() })) {
      return void this.#agent.end(formatMessage('HTTP/1.1 403 Forbidden', {}, 'Foreign Host or Origin'))
    }
    const arrival = { from: 'agent' as const, link: messages.log.newLink(), atMs: monotonicNow() }
    const url = upstream.url.origin + path
    const onGarbage = (): void => void this.#server?.destroy(new Error('what it sent is not HTTP'))
    this.#response = new HttpResponse({
      link: arrival.link,
      method,
      url,
      messages,
      addressOf,
      write: this.#write,
      onGarbage,
    })
    this.#isHolding = true
    const take = (): ReturnType<Messages['take']> => messages.take(sent.toString(), arrival)
    const editing = messages.editor.isIdle ? messages.log.later(take) : take()
    const edited = editing && (await editing)
    if (edited?.back) {
      this.#response = undefined
      return this.#write(formatMessage('HTTP/1.1 200 OK', { 'content-type': ['application/json'] }, edited.back))
    }
    if (delayMs > 0) await sleep(delayMs)
    const server = this.#server ?? (await this.#connect())
    if (this.#agent.destroyed) return void server?.destroy()

    const changed = edited && edited.onward !== sent.toString() ? edited.onward : null
    const asSent = Object.assign(headersFor(headers, entrance, upstream.url), upstream.headers)
    const onward = changed === null ? asSent : mirrorChange(asSent, sent.toString(), changed)
    this.#isHolding = false
    server?.write(formatMessage(`${method} ${upstream.prefix}${path} HTTP/1.1`, onward, changed ?? sent))
  }

  async #connect(): Promise<Socket | undefined> {
    const server = await this.#passage.upstream.connect().catch((error) => this.#lose(error))
    if (!server) return undefined
    const onGone = (error?: Error): void => {
      if (this.#server !== server) return
      this.#server = undefined
      // A server may close an idle connection while a hook or the delay holds the next request.
      if (!this.#isHolding) this.#lose(error)
    }
    this.#server = server.on('error', onGone).once('close', () => onGone())
    return server.on('data', (chunk: Buffer) => this.#response?.push(chunk, monotonicNow()))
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
