import type { Side } from '../wire.ts'
import type { Body } from './http-body.ts'
import { readBody } from './http-body.ts'
import type { SseSessions } from './http-sessions.ts'
import type { Head, HttpReader } from './http-stream.ts'
import { formatChunk, formatHead, formatMessage, readHttp } from './http-stream.ts'
import type { Messages } from './messages.ts'

/** A redirect must lead through the tap too, and one may follow an interim response. */
const NO_REDIRECT = /^HTTP\/1\.\d [245]/

interface Request {
  link: number
  method: string
  url: string
  messages: Messages
  /** Null unless the server speaks the older HTTP+SSE transport. */
  sessions: SseSessions | null
  addressOf(url: URL): Promise<string>
  /** Sends to the agent. */
  write(data: Buffer | string): void
  /** Called when what the server sent is not HTTP. */
  onGarbage(): void
}

/** The response to one request. Where nothing is to be changed, its bytes are passed on at once and read later. */
export class HttpResponse {
  /** Settles when all that has been read is logged and passed on. */
  done: Promise<unknown> = Promise.resolve()
  readonly #request: Request
  #reader: HttpReader | undefined
  /** Decided at the first bytes. */
  #isRaw: boolean | undefined
  #body: Body | undefined
  #status = 0
  #hasEnded = false
  /** It is the event stream of an HTTP+SSE session. */
  #isSession = false
  /** When what is being read arrived. */
  #atMs = 0

  constructor(request: Request) {
    this.#request = request
  }

  push(chunk: Buffer, atMs: number): void {
    const { link, messages, method, sessions, write, onGarbage } = this.#request
    const mayEdit = method === 'POST' ? messages.awaitsEdit(link) : !messages.editor.isIdle || sessions !== null
    this.#isRaw ??= !mayEdit && NO_REDIRECT.test(chunk.toString('latin1', 0, 10))
    if (this.#isRaw) write(chunk)
    this.#schedule(atMs, () => {
      this.#reader ??= readHttp('RESPONSE', {
        onHead: (head) => this.#begin(head),
        onBody: (part) => this.#body?.push(part, this.#atMs),
        onEnd: () => this.#body && this.#end('server', true),
      })
      if (!this.#reader.push(chunk)) onGarbage()
    })
  }

  /** Its connection has ended. That is no news if the response had. */
  close(by: Side, atMs: number, error?: string): void {
    this.#schedule(atMs, () => {
      if (by === 'server' && error === undefined) this.#reader?.end()
      const reason = this.#body ? 'the connection broke' : (error ?? 'it hung up')
      this.#end(by, false, by === 'server' ? reason : undefined)
    })
  }

  #schedule(atMs: number, step: () => void): void {
    const read = (): void => {
      this.#atMs = atMs
      if (!this.#hasEnded) step()
    }
    const { editor, log } = this.#request.messages
    if (this.#isRaw && editor.isIdle) log.later(read)
    else read()
  }

  /** Returns whether it has no body. */
  #begin({ status, reason, headers }: Head): boolean {
    if (status < 200) return true
    const { link, method, url, messages, sessions, addressOf, write } = this.#request
    this.#status = status
    messages.log.add({ type: 'http', link, atMs: this.#atMs, method, status })
    const firstLine = `HTTP/1.1 ${status} ${reason}`
    const target = headers.location && URL.parse(headers.location.join(), url)
    if (status >= 300 && status < 400 && target?.protocol.startsWith('http')) {
      const redirect = (to: string): void => write(formatMessage(firstLine, { ...headers, location: [to] }, ''))
      this.#body = { push: () => {}, end: () => addressOf(target).then(redirect) }
      return method === 'HEAD'
    }

    const isEmpty = method === 'HEAD' || status === 204 || status === 304
    const framing = { 'transfer-encoding': ['chunked'], 'content-length': undefined, 'content-encoding': undefined }
    const way = status === 200 && !this.#isRaw ? messages.notices?.addResponse(link, headers, write) : undefined
    if (!this.#isRaw) write(formatHead(firstLine, isEmpty ? headers : { ...headers, ...framing, ...way?.headers }))
    const body: Body = readBody(headers, {
      take: (text, atMs, isCutOff) =>
        this.#isReceipt
          ? text
          : (messages.take(text, { from: 'server', link, atMs }, isCutOff)?.then(({ onward }) => onward) ?? text),
      takeEndpoint: (address) => {
        this.#isSession = sessions !== null
        return sessions?.announce(address, url, { link, send: (text) => body.insert?.(text) }) ?? address
      },
      write: this.#isRaw ? undefined : (text) => text && write(formatChunk(way?.frame(text) ?? text)),
    })
    const end = async (isWhole: boolean): Promise<void> => {
      await body.end(isWhole)
      if (isWhole && !this.#isRaw && !isEmpty) write(formatChunk(''))
    }
    this.#body = { push: body.push, end }
    return isEmpty
  }

  #end(by: Side, isWhole: boolean, error?: string): void {
    if (this.#hasEnded) return
    this.#hasEnded = true
    const { link, messages } = this.#request
    this.done = this.#body?.end(isWhole) ?? this.done
    if (this.#status === 202 || this.#isReceipt) return
    const moment = { link, atMs: this.#atMs }
    messages.log.add({ type: 'closed', ...moment, by, error })
    // The session ends with its stream, as a stdio server's does with its process.
    if (this.#isSession && by === 'server')
      messages.log.add({ type: 'exit', ...moment, code: null, detail: 'closed its event stream' })
  }

  /** It says only that a post has arrived. As after any 202, the answer comes on another stream. */
  get #isReceipt(): boolean {
    const { method, url, sessions } = this.#request
    return method === 'POST' && this.#status >= 200 && this.#status < 300 && sessions?.streamFor(url) !== undefined
  }
}
