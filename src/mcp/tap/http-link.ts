import type { Socket } from 'node:net'
import { setTimeout as sleep } from 'node:timers/promises'
import { describeError } from '../../errors/errors.ts'
import { monotonicNow } from '../../process/clock.ts'
import { isForeign } from '../../process/loopback.ts'
import type { Side } from '../wire.ts'
import type { Body } from './http-body.ts'
import { readBody } from './http-body.ts'
import { headersFor, mirrorChange } from './http-headers.ts'
import type { Head } from './http-stream.ts'
import { formatChunk, formatHead, formatMessage, readHttp } from './http-stream.ts'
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

/** A redirect must lead through the tap too, and one may follow an interim response. */
const NO_REDIRECT = /^HTTP\/1\.\d [245]/

/** A request, until its response has ended. */
interface Exchange extends Pick<Head, 'method' | 'path'> {
  link: number
  isSent: boolean
  /** Whether the response's bytes are passed on as they come. It is decided at the first. */
  isRaw?: boolean
  response?: Body & { status: number }
}

/**
 * One connection of the agent, and one to the server for it. When either ends, so does the other. It stands in the
 * measured path, so it passes bytes on before it reads them.
 */
export class HttpLink {
  /** Settles when both have ended, and the log has what they carried. */
  readonly closed: Promise<void>
  readonly #agent: Socket
  readonly #passage: Passage
  #server: Socket | undefined
  #exchange: Exchange | undefined
  /** Settles when the last response has been passed on. */
  #written: Promise<unknown> = Promise.resolve()

  constructor(agent: Socket, passage: Passage) {
    this.#agent = agent
    this.#passage = passage
    let head: Head
    const chunks: Buffer[] = []
    readHttp(agent, 'REQUEST', {
      onHead: (arrived) => {
        head = arrived
        return false
      },
      onBody: (chunk) => chunks.push(chunk),
      onEnd: () => this.#send(head, Buffer.concat(chunks.splice(0))).catch(passage.onError),
    })
    agent.on('error', () => {}).on('drain', () => this.#server?.resume())
    this.closed = new Promise((resolve) => agent.once('close', resolve)).then(() => {
      this.#endExchange('agent', false)
      this.#server?.destroy()
    })
  }

  close(): Promise<void> {
    this.#agent.destroy()
    return this.closed
  }

  async #send({ method, path, headers }: Head, sent: Buffer): Promise<void> {
    const { messages, upstream, entrance, delayMs } = this.#passage
    if (isForeign({ host: headers.host?.join(), origin: headers.origin?.join() })) {
      return void this.#agent.end(formatMessage('HTTP/1.1 403 Forbidden', {}, 'Foreign Host or Origin'))
    }
    const arrival = { from: 'agent' as const, link: messages.log.newLink(), atMs: monotonicNow() }
    const exchange = { link: arrival.link, method, path, isSent: false }
    this.#exchange = exchange
    const text = sent.toString()
    const take = (): ReturnType<Messages['take']> => messages.take(text, arrival)
    const editing = messages.editor.isIdle ? messages.log.later(take) : take()
    const edited = editing && (await editing)
    if (edited?.back) {
      this.#exchange = undefined
      return this.#write(formatMessage('HTTP/1.1 200 OK', { 'content-type': ['application/json'] }, edited.back))
    }
    if (delayMs > 0) await sleep(delayMs)
    const server = this.#server ?? (await this.#connect())
    if (this.#agent.destroyed) return void server?.destroy()

    const changed = edited && edited.onward !== text ? edited.onward : null
    const asSent = Object.assign(headersFor(headers, entrance, upstream.url), upstream.headers)
    exchange.isSent = true
    const onward = changed === null ? asSent : mirrorChange(asSent, text, changed)
    server?.write(formatMessage(`${method} ${upstream.prefix}${path} HTTP/1.1`, onward, changed ?? sent))
  }

  async #connect(): Promise<Socket | undefined> {
    const server = await this.#passage.upstream.connect().catch((error) => this.#lose(error))
    if (!server) return undefined
    const onGone = (error?: Error): void => {
      if (this.#server !== server) return
      this.#server = undefined
      // A server may close an idle connection while a hook or the delay holds the next request.
      if (this.#exchange?.isSent !== false) this.#lose(error)
    }
    this.#server = server.on('error', onGone).once('close', () => onGone())
    server.on('data', (chunk: Buffer) => {
      const exchange = this.#exchange
      if (!exchange) return
      const { editor, awaitsEdit } = this.#passage.messages
      const mayEdit = !editor.isIdle && (exchange.method !== 'POST' || awaitsEdit)
      exchange.isRaw ??= !mayEdit && NO_REDIRECT.test(chunk.toString('latin1', 0, 10))
      if (exchange.isRaw) this.#write(chunk)
    })
    readHttp(server, 'RESPONSE', {
      onHead: (head) => this.#beginResponse(head),
      onBody: (chunk) => this.#exchange?.response?.push(chunk),
      onEnd: () => this.#exchange?.response && this.#endExchange('server', true),
    })
    return server
  }

  #lose(error: unknown): undefined {
    // Node gives no message when it has tried several addresses.
    const reason = error === undefined ? 'it hung up' : describeError(error) || String(Object(error).code)
    this.#endExchange('server', false, this.#exchange?.response ? 'the connection broke' : reason)
    void this.#written.then(() => this.#agent.destroySoon())
  }

  /** Returns whether the response has no body. */
  #beginResponse({ status, reason, headers }: Head): boolean {
    const exchange = this.#exchange
    if (!exchange || status < 200) return true
    const { link, method, path, isRaw } = exchange
    const { messages, upstream, addressOf } = this.#passage
    const { log, editor } = messages
    log.add({ type: 'http', link, atMs: monotonicNow(), method, status })
    const firstLine = `HTTP/1.1 ${status} ${reason}`
    const target = headers.location && URL.parse(headers.location.join(), upstream.url.origin + path)
    if (status >= 300 && status < 400 && target?.protocol.startsWith('http')) {
      const redirect = (to: string): void => this.#write(formatMessage(firstLine, { ...headers, location: [to] }, ''))
      const end = (): Promise<void> => addressOf(target).then(redirect)
      exchange.response = { status, push: () => {}, end }
      return method === 'HEAD'
    }

    const isEmpty = method === 'HEAD' || status === 204 || status === 304
    const framing = { 'transfer-encoding': ['chunked'], 'content-length': undefined, 'content-encoding': undefined }
    if (!isRaw) this.#write(formatHead(firstLine, isEmpty ? headers : { ...headers, ...framing }))
    const body = readBody(headers, {
      take: (text, atMs, isCutOff) =>
        messages.take(text, { from: 'server', link, atMs }, isCutOff)?.then(({ onward }) => onward) ?? text,
      write: isRaw ? undefined : (text) => text && this.#write(formatChunk(text)),
      schedule: (step) => (isRaw && editor.isIdle ? log.later(step) : step()),
    })
    const end = async (isWhole: boolean): Promise<void> => {
      await body.end(isWhole)
      if (isWhole && !isRaw && !isEmpty) this.#write(formatChunk(''))
    }
    exchange.response = { status, push: body.push, end }
    return isEmpty
  }

  #endExchange(by: Side, isWhole: boolean, error?: string): void {
    if (!this.#exchange) return
    const { link, response } = this.#exchange
    const { messages, onError } = this.#passage
    this.#exchange = undefined
    if (response) this.#written = response.end(isWhole).catch(onError)
    // After 202 the answer comes on another stream.
    if (response?.status !== 202) messages.log.add({ type: 'closed', link, atMs: monotonicNow(), by, error })
  }

  #write(data: Buffer | string): void {
    if (this.#agent.writable && !this.#agent.write(data)) this.#server?.pause()
  }
}
