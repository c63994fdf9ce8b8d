import type { Transform } from 'node:stream'
import { StringDecoder } from 'node:string_decoder'
import { createBrotliDecompress, createUnzip } from 'node:zlib'
import type { EventSourceMessage } from 'eventsource-parser'
import { library } from '../../../system/libraries.ts'

import type { Headers } from './http-stream.ts'

const MAX_BODY_BYTES = 256 * 2 ** 20

const DECODERS: Record<string, () => Transform> = {
  gzip: createUnzip,
  deflate: createUnzip,
  br: createBrotliDecompress,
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

/** Reads the messages of a response. */
export function readBody(headers: Headers, { take, takeEndpoint, write }: BodyReader): Body {
  const header = (name: string): string => headers[name]?.join().toLowerCase() ?? ''
  const decoder = DECODERS[header('content-encoding')]?.()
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

  const text = new StringDecoder()
  const read = (chunk: Buffer): void => {
    if (events) events.feed(text.write(chunk))
    else if (whole.length < MAX_BODY_BYTES) whole += text.write(chunk)
  }
  decoder?.on('data', read).on('error', () => {})
  const decoded = decoder && new Promise((resolve) => decoder.once('close', resolve))
  return {
    push: (chunk, arrivedAtMs) => {
      atMs = arrivedAtMs
      if (decoder) decoder.write(chunk)
      else read(chunk)
    },
    insert: (data) => hasEnded || send(`event: message\ndata: ${data}\n\n`),
    end: async (isWhole) => {
      if (decoder?.end()) await decoded
      hasEnded = true
      // This brings out an event that the stream's end cut off.
      if (events) events.feed('\n\n')
      else send(take(whole, atMs, !isWhole))
      await written
    },
  }
}
