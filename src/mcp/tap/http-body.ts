import type { IncomingMessage } from 'node:http'
import type { Readable, Transform } from 'node:stream'
import { createBrotliDecompress, createUnzip } from 'node:zlib'
import { createParser, type EventSourceMessage } from 'eventsource-parser'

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
  take(text: string, isCutOff: boolean): string | Promise<string>
  /** Gets the body again, decoded and with those changes, in order. */
  write?(text: string): void
}

/** Reads the messages of a response as they come. It settles when the body has ended, whole or not. */
export async function readBody(body: IncomingMessage, { take, write }: BodyReader): Promise<void> {
  const decoder = DECODERS[body.headers['content-encoding']?.toLowerCase() ?? '']?.()
  if (decoder) body.on('data', (chunk) => decoder.write(chunk)).once('close', () => decoder.end())
  const source: Readable = decoder ?? body
  const text = new TextDecoder()
  let written = Promise.resolve()
  const send = (part: string | Promise<string>): void => {
    written = written.then(async () => write?.(await part))
  }
  const sendEvent = ({ id, event, data }: EventSourceMessage, isCutOff: boolean): void => {
    const head = `${event === undefined ? '' : `event: ${event}\n`}${id === undefined ? '' : `id: ${id}\n`}`
    const ending = isCutOff ? '' : '\n\n'
    send(
      Promise.resolve(take(data, isCutOff)).then(
        (sent) => `${head}data: ${sent.replaceAll('\n', '\ndata: ')}${ending}`,
      ),
    )
  }

  let hasEnded = false
  const events = body.headers['content-type']?.toLowerCase().includes('text/event-stream')
    ? createParser({
        onEvent: (event) => sendEvent(event, hasEnded),
        onRetry: (ms) => send(`retry: ${ms}\n`),
        onComment: (comment) => send(`: ${comment}\n`),
      })
    : null
  let whole = ''
  source.on('data', (chunk: Buffer) => {
    const part = text.decode(chunk, { stream: true })
    if (events) events.feed(part)
    else if (whole.length < MAX_BODY_BYTES) whole += part
  })
  await new Promise((resolve) => source.on('error', () => {}).once('close', resolve))
  hasEnded = true
  // This brings out an event that the stream's end cut off.
  if (events) events.feed('\n\n')
  else send(take(whole, !body.complete))
  await written
}
