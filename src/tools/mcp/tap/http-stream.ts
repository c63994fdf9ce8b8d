import { library } from '../../../system/libraries.ts'

// HTTP/1.1 on a bare socket. Node's own server and client would add twice as much to a call as all of a stdio tap does,
// and that would pass for a cost of the transport.

/** By lower-case name. One that came several times keeps each value. */
export type Headers = Record<string, string[] | undefined>

export interface Head {
  /** Of a request. */
  method: string
  path: string
  /** Of a response. */
  status: number
  reason: string
  headers: Headers
}

interface Listener {
  /** Return true when no body follows, whatever the headers say. */
  onHead(head: Head): boolean | undefined
  onBody(chunk: Buffer): void
  onEnd(): void
}

export interface HttpReader {
  /** Returns false when the bytes are not HTTP. */
  push(chunk: Buffer): boolean
  /** Ends a body that lasts as long as its connection. */
  end(): void
}

/** Reads one message after another. */
export function readHttp(kind: 'REQUEST' | 'RESPONSE', listener: Listener): HttpReader {
  const { HTTPParser } = library('http-parser-js')
  HTTPParser.encoding = 'latin1'
  const parser = new HTTPParser(kind)
  parser[HTTPParser.kOnHeadersComplete] = ({ method, url, statusCode, statusMessage, headers: list }) => {
    const headers: Headers = {}
    for (let at = 0; at < list.length; at += 2) {
      const name = String(list[at]).toLowerCase()
      if (Object.hasOwn(headers, name)) headers[name]?.push(String(list[at + 1]))
      else headers[name] = [String(list[at + 1])]
    }
    const head = { method: HTTPParser.methods[method] ?? '', path: url, status: statusCode, reason: statusMessage }
    return listener.onHead({ ...head, headers }) ? 1 : 0
  }
  parser[HTTPParser.kOnBody] = (chunk) => listener.onBody(chunk)
  parser[HTTPParser.kOnMessageComplete] = () => listener.onEnd()
  return { push: (chunk) => !(parser.execute(chunk) instanceof Error), end: () => parser.finish() }
}

export function formatHead(firstLine: string, headers: Headers): Buffer {
  let text = `${firstLine}\r\n`
  for (const name in headers) for (const value of headers[name] ?? []) text += `${name}: ${value}\r\n`
  return Buffer.from(`${text}\r\n`, 'latin1')
}

/** A whole message. It sets the headers that say where the body ends. */
export function formatMessage(firstLine: string, headers: Headers, body: Buffer | string): Buffer {
  const bytes = typeof body === 'string' ? Buffer.from(body) : body
  const isSized = bytes.length > 0 || !/^(GET|HEAD|DELETE) /.test(firstLine)
  headers['transfer-encoding'] = undefined
  headers['content-length'] = isSized ? [`${bytes.length}`] : undefined
  return Buffer.concat([formatHead(firstLine, headers), bytes])
}

/** A piece of a chunked body. An empty one ends it. */
export function formatChunk(text: string): string {
  return `${Buffer.byteLength(text).toString(16)}\r\n${text}\r\n`
}
