import { once } from 'node:events'
import type { IncomingMessage } from 'node:http'
import { describeError } from '../errors/errors.ts'
import { type LoopbackServer, listenOnLoopback } from '../process/loopback.ts'

/** Takes a request's body, and gives the reply: server-sent events, or one object. */
export type Converse = (body: string) => Promise<string | object>

interface Routes {
  converse: Converse
  /** Takes a request's body, and gives its tokens. */
  count(body: string): Promise<number>
}

interface Answer {
  status: number
  type: string
  body: string
}

/** The Messages API on loopback. Every trial has its own, so it is Node's bare server: a framework's would cost more. */
export function serveMessages(routes: Routes): Promise<LoopbackServer> {
  return listenOnLoopback(async (incoming, outgoing) => {
    const { status, type, body } = await answer(incoming, routes).catch((error) =>
      refusal(400, 'invalid_request_error', describeError(error)),
    )
    outgoing.writeHead(status, { 'content-type': type, 'content-length': Buffer.byteLength(body) }).end(body)
  })
}

async function answer(incoming: IncomingMessage, { converse, count }: Routes): Promise<Answer> {
  const chunks: Buffer[] = []
  await once(
    incoming.on('data', (chunk) => chunks.push(chunk)),
    'end',
  )
  const body = Buffer.concat(chunks).toString()
  const route = `${incoming.method} ${incoming.url?.split('?')[0]}`
  if (route === 'POST /v1/messages') {
    const reply = await converse(body)
    return typeof reply === 'string' ? { status: 200, type: 'text/event-stream', body: reply } : json(200, reply)
  }
  // Claude Code asks this to decide on deferral in the automatic modes, and on cutting a long result short.
  if (route === 'POST /v1/messages/count_tokens') return json(200, { input_tokens: await count(body) })
  return refusal(404, 'not_found_error', `The scripted model has no ${route}.`)
}

function refusal(status: number, type: string, message: string): Answer {
  return json(status, { type: 'error', error: { type, message } })
}

function json(status: number, value: object): Answer {
  return { status, type: 'application/json', body: JSON.stringify(value) }
}
