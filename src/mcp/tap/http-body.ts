import type { IncomingMessage } from 'node:http'
import type { Readable, Transform } from 'node:stream'
import { StringDecoder } from 'node:string_decoder'
import { createBrotliDecompress, createUnzip } from 'node:zlib'
import { createParser, type EventSourceMessage } from 'eventsource-parser'
import { monotonicNow } from '../../process/clock.ts'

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
  /** Gets the body again, decoded and with those changes, in order. */
  write?(text: string): void
  /** Runs a step of the reading, at once or later. */
  schedule(step: () => void): void
}

/** Reads the messages of a response. It settles when the body has ended, whole or not, and all is written. */
export function readBody(body: IncomingMessage, { take, write, schedule }: BodyReader): Promise<void> {
  const decoder = DECODERS[body.headers['content-encoding']?.toLowerCase() ?? '']?.()
  if (decoder) body.on('data', (chunk) => decoder.write(chunk)).once('close', () => decoder.end())
  const source: Readable = decoder ?? body
  let [atMs, hasEnded, whole, written] = [monotonicNow(), false, '', Promise.resolve()]
  const send = (part: string | Promise<string>, frame = (text: string): string => text): void => {
    if (write) written = written.then(async () => write(frame(await part)))
  }
  const sendEvent = ({ id, event, data }: EventSourceMessage): void => {
    const head = `${event === undefined ? '' : `event: ${event}\n`}${id === undefined ? '' : `id: ${id}\n`}`
    const ending = hasEnded ? '' : '\n\n'
    send(take(data, atMs, hasEnded), (sent) => `${head}data: ${sent.replaceAll('\n', '\ndata: ')}${ending}`)
  }
  const events = body.headers['content-type']?.toLowerCase().includes('text/event-stream')
    ? createParser({
        onEvent: sendEvent,
        onRetry: (ms) => send(`retry: ${ms}\n`),
        onComment: (comment) => send(`: ${comment}\n`),
      })
    : null

  const text = new StringDecoder()
  source.on('data', (chunk: Buffer) => {
    const arrivedAtMs = monotonicNow()
    schedule(() => {
      atMs = arrivedAtMs
      if (events) events.feed(text.write(chunk))
      else if (whole.length < MAX_BODY_BYTES) whole += text.write(chunk)
    })
  })
  const finish = (): void => {
    hasEnded = true
    // This brings out an event that the stream's end cut off.
    if (events) events.feed('\n\n')
    else send(take(whole, atMs, !body.complete))
  }
  return new Promise((resolve) => {
    source
      .on('error', () => {})
      .once('close', () => {
        schedule(finish)
        resolve(written)
      })
  })
}
