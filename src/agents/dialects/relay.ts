import { randomBytes } from 'node:crypto'
import type { IncomingMessage, ServerResponse } from 'node:http'
import { Readable } from 'node:stream'
import { text } from 'node:stream/consumers'
import { describeError } from '../../system/errors.ts'
import { createFetch } from '../../system/network/fetch.ts'
import type { Environment } from '../../system/process/environment.ts'
import type { LoopbackServer } from '../../system/process/loopback.ts'
import { listenOnLoopback } from '../../system/process/loopback.ts'
import { parseJson } from '../../system/text/json.ts'
import type { Account } from './accounts.ts'
import type { ModelReply } from './dialect.ts'
import { ApiFailure } from './failures.ts'

/** A request of the program's, which waits until it is answered. */
export interface HeldRequest {
  path: string
  headers: IncomingMessage['headers']
  body: string
  /** Sends it to the model's API. The program gets nothing of the body before `answer`. */
  forward(read: (body: string) => ModelReply | undefined, onHeard?: () => void): Promise<Answer | ApiFailure>
  /** False when the program has stopped waiting. */
  answer(answer: Answer | ApiFailure): boolean
}

export interface Answer {
  body: string
  reply: ModelReply | undefined
}

export interface Relay extends LoopbackServer {
  /** What the program is to send as its key. It is good for this trial only. */
  key: string
  /** Null once `end` has been called. */
  next(): Promise<HeldRequest | null>
  end(): void
}

const OF_ONE_HOP = /^(host|connection|keep-alive|transfer-encoding|content-length|accept-encoding|set-cookie)$/

/**
 * Stands between a program and its model's API, for a program that tells too little of its model. It also keeps the
 * user's key from the program, which could hand it on to a server.
 */
export async function startRelay(account: Account, env: Environment, signal: AbortSignal): Promise<Relay> {
  const key = randomBytes(16).toString('hex')
  const fetch = createFetch(env, signal)
  const queue = new Readable({ objectMode: true, read: () => {} })
  const requests = queue[Symbol.asyncIterator]()

  const hold = (incoming: IncomingMessage, outgoing: ServerResponse, body: string): HeldRequest => {
    const { method, url = '/' } = incoming
    const headers = Object.entries(incoming.headers)
      .filter(([name, value]) => !OF_ONE_HOP.test(name) && (account.key || !String(value).includes(key)))
      .map(([name, value]): [string, string] => [name, String(value).replace(key, () => account.key ?? '')])
    return {
      path: url.split('?')[0] ?? '',
      headers: incoming.headers,
      body,
      forward: async (read, onHeard) => {
        try {
          // A redirect would take the key along.
          const response = await fetch(account.url + url, { method, headers, body, signal, redirect: 'manual' })
          if (!response.ok)
            return new ApiFailure(response.status, await response.text(), {
              headers: response.headers,
              request: parseJson(body),
            })
          const passed = [...response.headers].filter(([name]) => !OF_ONE_HOP.test(name))
          // A program waits less long for these than for the body.
          if (!outgoing.headersSent) outgoing.writeHead(200, Object.fromEntries(passed)).flushHeaders()
          const pieces: Uint8Array[] = []
          for await (const piece of response.body ?? []) {
            pieces.push(piece)
            onHeard?.()
          }
          const whole = new TextDecoder().decode(Buffer.concat(pieces))
          return { body: whole, reply: read(whole) }
        } catch (error) {
          return new ApiFailure(null, describeError(error))
        }
      },
      answer: (answer) => {
        if (outgoing.destroyed) return false
        if (!(answer instanceof ApiFailure)) outgoing.end(answer.body)
        else if (outgoing.headersSent) outgoing.destroy()
        else outgoing.writeHead(answer.status ?? 502).end(answer.text)
        return true
      },
    }
  }

  let hasEnded = false
  const server = await listenOnLoopback(async (incoming, outgoing) => {
    if (!Object.values(incoming.headers).some((value) => value?.includes(key)))
      return void outgoing.writeHead(401).end()
    const body = await text(incoming).catch(() => null)
    if (body !== null && !hasEnded) queue.push(hold(incoming, outgoing, body))
  })
  return {
    ...server,
    key,
    next: async () => (await requests.next()).value ?? null,
    end: () => {
      if (!hasEnded) queue.push(null)
      hasEnded = true
    },
  }
}
