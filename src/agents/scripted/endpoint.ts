import { once } from 'node:events'
import type { IncomingMessage } from 'node:http'
import { describeError } from '../../system/errors.ts'
import { type LoopbackServer, listenOnLoopback } from '../../system/process/loopback.ts'
import type { Dialect } from '../dialects/dialect.ts'

/** Each takes a request's body and path, and gives the reply: server-sent events, or one object. */
type Routes = Record<'converse' | 'count', (body: unknown, path: string) => Promise<string | object>>

interface Answer {
  status: number
  type: string
  body: string
}

/** A model's API on loopback. Every trial has its own, so it is Node's bare server: a framework's would cost more. */
export function serveModel(dialect: Dialect, routes: Routes): Promise<LoopbackServer> {
  return listenOnLoopback(async (incoming, outgoing) => {
    const { status, type, body } = await answer(incoming, dialect, routes).catch((error) =>
      refusal(400, 'invalid_request_error', describeError(error)),
    )
    outgoing.writeHead(status, { 'content-type': type, 'content-length': Buffer.byteLength(body) }).end(body)
  })
}

async function answer(incoming: IncomingMessage, dialect: Dialect, routes: Routes): Promise<Answer> {
  const chunks: Buffer[] = []
  await once(
    incoming.on('data', (chunk) => chunks.push(chunk)),
    'end',
  )
  const [path = ''] = incoming.url?.split('?') ?? []
  const route = incoming.method === 'POST' ? dialect.routeOf(path) : undefined
  if (!route) return refusal(404, 'not_found_error', `The scripted model has no ${incoming.method} ${path}.`)
  const reply = await routes[route](JSON.parse(Buffer.concat(chunks).toString()), path)
  return typeof reply === 'string' ? { status: 200, type: 'text/event-stream', body: reply } : json(200, reply)
}

function refusal(status: number, type: string, message: string): Answer {
  return json(status, { type: 'error', error: { type, message } })
}

function json(status: number, value: object): Answer {
  return { status, type: 'application/json', body: JSON.stringify(value) }
}
