import { formatCount } from '../../system/text/format.ts'
import type { JsonObject } from '../../system/text/json.ts'
import { isObject, objectIn } from '../../system/text/json.ts'
import type { WireEntry, WireMessage } from './wire.ts'

export interface TransitFailure {
  atMs: number
  /** The end of a sentence that begins with the server. */
  reason: string
  status: number | null
  /** The agent is what ended the wait, so the server may be well. */
  gaveUp?: boolean
}

/** A request of the agent, and what became of it. */
export interface Exchange {
  request: WireMessage
  method: string
  params: JsonObject
  response: WireMessage | null
  /** How often the server answered it again. */
  repeats: number
  /** The agent was sent elsewhere, and asks again there. */
  redirected: boolean
  failure: TransitFailure | null
}

export function givingUp(atMs: number, reason = 'did not answer before the agent gave up'): TransitFailure {
  return { atMs, reason, status: null, gaveUp: true }
}

/** Pairs the agent's requests with their responses, or with what ended them. */
export function exchangesOf(wire: WireEntry[]): Exchange[] {
  const exchanges: Exchange[] = []
  const byId = new Map<string, Exchange[]>()
  const byLink = new Map<string, Exchange[]>()
  const listIn = (map: typeof byId, ...key: unknown[]): Exchange[] => {
    const name = JSON.stringify(key)
    return map.get(name) ?? map.set(name, []).get(name) ?? []
  }

  // A message that a hook held is logged when it is let go. Of one moment's entries, a request is first and an end last.
  const rank = (entry: WireEntry): number =>
    entry.type === 'message' ? (entry.from === 'agent' ? 0 : 2) : entry.type === 'http' ? 1 : 3
  for (const entry of wire.toSorted((x, y) => x.atMs - y.atMs || rank(x) - rank(y))) {
    const onLink = listIn(byLink, entry.server, entry.link)
    if (entry.type !== 'message') {
      for (const exchange of onLink) if (!exchange.response) interrupt(exchange, entry)
      continue
    }
    const { id, method } = entry.message
    const params = objectIn(entry.message.params)
    if (entry.from !== 'agent') {
      if (method === undefined) answer(listIn(byId, entry.server, id), entry)
    } else if (method === 'notifications/cancelled') {
      const exchange = listIn(byId, entry.server, params.requestId).at(-1)
      if (exchange && !exchange.response) exchange.failure ??= givingUp(entry.atMs)
    } else if (typeof method === 'string' && id !== undefined) {
      const exchange = { request: entry, method, params, response: null, repeats: 0, redirected: false, failure: null }
      for (const list of [exchanges, onLink, listIn(byId, entry.server, id)]) list.push(exchange)
      if (entry.stream !== undefined) listIn(byLink, entry.server, entry.stream).push(exchange)
    }
  }
  // Agents hang up on an answer that is too large for them.
  for (const entry of wire) {
    if (entry.type !== 'partial' || entry.from !== 'server') continue
    const reason = `had sent ${formatCount(entry.bytes)} bytes of an answer when the agent hung up`
    for (const { failure } of listIn(byLink, entry.server, entry.link)) if (failure?.gaveUp) failure.reason = reason
  }
  return exchanges
}

/** Ids start again with each connection, and a stream that was resumed brings the answer on another link. */
function answer(sameId: Exchange[], response: WireMessage): void {
  const exchange = sameId.findLast(({ request }) => (request.stream ?? request.link) === response.link) ?? sameId.at(-1)
  if (!exchange) return
  // The 2026 protocol sends errors of the request with status 400, where stdio sends the same error alone.
  const isHeard = [null, 400].includes(exchange.failure?.status ?? null)
  if (exchange.response) exchange.repeats++
  else if (isHeard) Object.assign(exchange, { response, failure: null })
}

function interrupt(exchange: Exchange, entry: Exclude<WireEntry, WireMessage>): void {
  const { atMs } = entry
  if (exchange.redirected) return
  // Like the time in a hook, the wait for credentials is none of the server's.
  if (entry.type === 'renewed') {
    exchange.request = { ...exchange.request, heldMs: (exchange.request.heldMs ?? 0) + entry.heldMs }
  }
  if (entry.type === 'http' && entry.status >= 400) {
    exchange.failure ??= { atMs, reason: `answered HTTP ${entry.status}`, status: entry.status }
  }
  if (entry.type === 'http' && entry.status >= 300 && entry.status < 400) exchange.redirected = true
  if (entry.type === 'closed') {
    const lost = entry.error ? `was lost (${entry.error})` : 'closed the connection without an answer'
    exchange.failure ??= entry.by === 'agent' ? givingUp(atMs) : { atMs, reason: lost, status: null }
  }
  // Its output closes a moment before its exit is known, and the exit says more.
  if (entry.type === 'exit' && !exchange.failure?.gaveUp) {
    exchange.failure = { atMs: exchange.failure?.atMs ?? atMs, reason: describeWireExit(entry), status: null }
  }
}

export function describeWireExit({ code, detail }: Extract<WireEntry, { type: 'exit' }>): string {
  return detail ?? `exited with code ${code}`
}

/** The result as the agent got it; undefined for an error, or when there was no response. */
export function resultOf({ response }: Exchange): JsonObject | undefined {
  const result = (response?.changedTo ?? response?.message)?.result
  return isObject(result) ? objectIn(result) : undefined
}
