import type { Transform } from 'node:stream'
import { createBrotliDecompress, createInflateRaw, createUnzip } from 'node:zlib'
import type { EventSourceMessage } from 'eventsource-parser'
import { library } from '../../../system/libraries.ts'
import { isObject, parseJson } from '../../../system/text/json.ts'

import type { Headers } from './http-stream.ts'

const MAX_BODY_BYTES = 256 * 2 ** 20

const DECODERS: Record<string, (first: Buffer) => Transform> = {
  gzip: () => createUnzip(),
  'x-gzip': () => createUnzip(),
  // Some servers leave out the zlib header, whose low bits are 8, and clients take both.
  deflate: ([byte = 0]) => ((byte & 0x0f) === 8 ? createUnzip() : createInflateRaw()),
  br: () => createBrotliDecompress(),
}

/** The encodings that the tap can read, of those that the agent accepts. */
export function readableEncodings(accepted: string): string {
  const readable = (item: string): boolean => /^\s*(gzip|deflate|br|identity)\b/.test(item)
  return accepted.split(',').filter(readable).join(',').trim() || 'identity'
}

interface BodyReader {
  /** Takes a whole body or an event's data, and gives what is to be sent in its place. */
  take(text: string, atMs: number, isCutOff: boolean): string | Promise<string>
  /** The same for an `endpoint` event, which is no message. */
  takeEndpoint?(address: string): string | Promise<string>
  /** Gets the body again, decoded and with those changes, in order. */
  write?(text: string): void
}

export interface Body {
  push(chunk: Buffer, atMs: number): void
  /** Adds an event of the tap's own, between those of the server. */
  insert?(data: string): void
  /** Settles when all is read and written. */
  end(isWhole: boolean): Promise<void>
}

/** Some servers stream a subscription as plain JSON, with a message on each line. */
const isJsonLines = (body: string): boolean =>
  /\}\r?\n(\{|$)/.test(body) &&
  body
    .trim()
    .split('\n')
    .every((line) => isObject(parseJson(line)))

/** Reads the messages of a response. */
export function readBody(headers: Headers, { take, takeEndpoint, write }: BodyReader): Body {
  const header = (name: string): string => headers[name]?.join().toLowerCase() ?? ''
  const createDecoder = DECODERS[header('content-encoding')]
  let [atMs, hasEnded, whole, written] = [0, false, '', Promise.resolve()]
  const send = (part: string | Promise<string>, frame = (text: string): string => text): void => {
    if (write) written = written.then(async () => write(frame(await part)))
  }
  const sendEvent = ({ id, event, data }: EventSourceMessage): void => {
    const head = `${event === undefined ? '' : `event: ${event}\n`}${id === undefined ? '' : `id: ${id}\n`}`
    const ending = hasEnded ? '' : '\n\n'
    const taken = event === 'endpoint' && takeEndpoint ? takeEndpoint(data) : take(data, atMs, hasEnded)
    send(taken, (sent) => `${head}data: ${sent.replaceAll('\n', '\ndata: ')}${ending}`)
  }
  const events = header('content-type').includes('text/event-stream')
    ? library('eventsource-parser').createParser({
        onEvent: sendEvent,
        onRetry: (ms) => send(`retry: ${ms}\n`),
        onComment: (comment) => send(`: ${comment}\n`),
      })
    : null

  // Like a client's, it drops a byte order mark.
  const text = new TextDecoder()
  const read = (chunk: Buffer): void => {
    if (events) events.feed(text.decode(chunk, { stream: true }))
    else if (whole.length < MAX_BODY_BYTES) whole += text.decode(chunk, { stream: true })
  }
  let decoder: Transform | undefined
  let decoded: Promise<unknown> | undefined
  return {
    push: (chunk, arrivedAtMs) => {
      atMs = arrivedAtMs
      decoder ??= createDecoder?.(chunk)
        .on('data', read)
        .on('error', () => {})
      decoded ??= decoder && new Promise((resolve) => decoder?.once('close', resolve))
      if (decoder) decoder.write(chunk)
      else read(chunk)
    },
    insert: (data) => hasEnded || send(`event: message\ndata: ${data}\n\n`),
    end: async (isWhole) => {
      if (decoder?.end()) await decoded
      hasEnded = true
      // This brings out an event that the stream's end cut off.
      if (events) events.feed('\n\n')
      else if (!write && isJsonLines(whole)) for (const line of whole.split('\n')) take(line, atMs, false)
      else send(take(whole, atMs, !isWhole))
      await written
    },
  }
}
