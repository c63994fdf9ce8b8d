import { isDeepStrictEqual } from 'node:util'
import { min, sum } from 'd3-array'
import { namesTool } from '../agents/tool-names.ts'
import type { Call, Transcript } from '../agents/transcript.ts'
import { callsOf, closingTime } from '../agents/transcript.ts'
import { UNREPORTED } from '../core/record.ts'
import { formatCount } from '../system/text/format.ts'
import type { JsonObject } from '../system/text/json.ts'
import { objectIn } from '../system/text/json.ts'
import type { Exchange, TransitFailure } from '../tools/mcp/exchanges.ts'
import { describeWireExit, exchangesOf, givingUp, resultOf } from '../tools/mcp/exchanges.ts'
import { textOf } from '../tools/mcp/results.ts'
import type { WireEntry, WireMessage } from '../tools/mcp/wire.ts'

/** A call, with what the tap saw of it. */
export interface WitnessedCall extends Call {
  /** From the request to the response, at the tap. Null when no response came, or the server never got the call. */
  wireMs: number | null
  resultBytes: number | null
  /** The result as the server sent it. */
  sent?: JsonObject
  /** How it failed on its way to or from the server. An error of the tool is no such failure. */
  failure: TransitFailure | null
  /** The server still owed its answer when the agent's work ended. */
  isAwaited: boolean
  /** The agent showed the model far less than the server sent, as it does with a result that is too large. */
  isCutDown: boolean
  /** False for a call that is on the wire and in no event. What the model saw of its result is unknown. */
  isReported: boolean
}

/** The agent's account of a trial, and the tap's. */
export interface Witnessed extends Transcript {
  calls: WitnessedCall[]
  wire: WireEntry[]
  exchanges: Exchange[]
}

export function joinWitnesses(transcript: Transcript, wire: WireEntry[]): Witnessed {
  const untilMs = closingTime(transcript)
  const exchanges = exchangesOf(wire.filter(({ atMs }) => atMs <= untilMs))
  const tries = new Map(callsOf(transcript).map((call): [Call, Exchange[]] => [call, []]))
  const reported = new Set(tries.keys())
  for (const exchange of exchanges.filter(({ method }) => method === 'tools/call')) {
    const call = findCall(exchange, tries) ?? unreportedCall(exchange, transcript)
    tries.set(call, [...(tries.get(call) ?? []), exchange])
  }
  const calls = [...tries].map(([call, own]) => ({
    ...witness(call, own, exchanges, wire),
    isReported: reported.has(call),
  }))
  return { ...transcript, calls: calls.sort((x, y) => x.turn - y.turn), wire, exchanges }
}

/** A redirect, a lost session and a request for input each make the agent send one call again. */
function isUnfinished(exchange: Exchange | undefined): boolean {
  return exchange !== undefined && (!exchange.response || resultOf(exchange)?.resultType === 'input_required')
}

/**
 * The call that put a request on the wire. No id ties the two in every agent, so it is the earliest that fits best.
 * An agent may report a call only after it has sent it, and may change its arguments or respell its tool.
 */
function findCall({ request, params }: Exchange, tries: Map<Call, Exchange[]>): Call | undefined {
  const open = [...tries.keys()].filter(
    ({ server, result }) =>
      server === request.server && !result?.refused && (result?.atMs ?? request.atMs) + ROUNDING_MS >= request.atMs,
  )
  const isNew = (call: Call): boolean => tries.get(call)?.length === 0
  const isAgain = (call: Call): boolean => {
    const last = tries.get(call)?.at(-1)
    return isUnfinished(last) && (last?.redirected || last?.failure !== null || last.response !== null)
  }
  const hasBegun = ({ atMs }: Call): boolean => (atMs ?? 0) <= request.atMs
  const named = open.filter(({ tool }) => tool === params.name)
  const hasInput = ({ input }: Call): boolean => isDeepStrictEqual(input, params.arguments ?? {})
  const respelled = open.filter((call) => namesTool(call, String(params.name)))
  for (const candidates of [named.filter(hasInput), respelled.filter(hasInput), respelled]) {
    const call =
      candidates.find((one) => isNew(one) && hasBegun(one)) ?? candidates.find(isAgain) ?? candidates.find(isNew)
    if (call) return call
  }
  return undefined
}

/** Events are stamped to a tenth of a millisecond. */
const ROUNDING_MS = 0.1

function unreportedCall(exchange: Exchange, { steps }: Transcript): Call {
  const { request, params, response } = exchange
  const result = resultOf(exchange)

  const tool = String(params.name)
  return {
    kind: 'call',
    id: `${UNREPORTED}${request.server}-${request.link}-${request.message.id}`,
    name: tool,
    tool,
    server: request.server,
    underTest: true,
    search: undefined,
    input: objectIn(params.arguments),
    atMs: request.atMs,
    overlapped: true,
    turn: steps.findLast(({ atMs }) => (atMs ?? 0) <= request.atMs)?.turn ?? 0,
    result: response && {
      atMs: null,
      isError: !result || result.isError === true,
      text: textOf(result),
      surfaced: [],
      refused: false,
    },
  }
}

function witness(call: Call, tries: Exchange[], all: Exchange[], wire: WireEntry[]): Omit<WitnessedCall, 'isReported'> {
  const [first, last] = [tries[0], tries.at(-1)]
  const unseen = { ...call, wireMs: null, resultBytes: null, failure: null, isAwaited: false, isCutDown: false }
  if (!first || !last) {
    const mayHaveFailed = call.server !== null && call.result?.isError !== false
    const failure = mayHaveFailed ? findOutage(call, all, wire) : null
    const isAwaited = !call.result && all.some((other) => other.request.server === call.server && isPending(other))
    return { ...unseen, failure, isAwaited: isAwaited && !failure }
  }

  const heardAtMs = (call.result?.atMs ?? Number.POSITIVE_INFINITY) + ROUNDING_MS
  const response = last.response && last.response.atMs <= heardAtMs ? last.response : null
  const seen = { ...unseen, tool: String(first.params.name) }
  if (!response) {
    const gaveUp = call.result && givingUp(heardAtMs, last.redirected ? REDIRECTED : undefined)
    const failure = last.failure ?? gaveUp
    return { ...seen, failure, isAwaited: failure === null }
  }
  // Some agents drop a connection at text that is no message, and never read the good answer behind it.
  const isStray = (entry: WireEntry): boolean =>
    entry.type === 'stray' &&
    entry.server === call.server &&
    entry.link === response.link &&
    entry.atMs >= last.request.atMs &&
    entry.atMs <= response.atMs
  const isSuccess = resultOf(last) !== undefined && resultOf(last)?.isError !== true
  // A socket's buffers can take the whole of a huge answer before the agent hangs up on it.
  if (call.result?.isError && isSuccess && (response.omitted || wire.some(isStray))) {
    const reason = response.omitted
      ? `had sent ${formatCount(response.bytes)} bytes of an answer when the agent hung up`
      : 'sent text that the agent could not read'
    return { ...seen, failure: { atMs: response.atMs, reason, status: null } }
  }
  // The task's answer to a question of the server is held too.
  const isAnswer = (entry: WireEntry): entry is WireMessage =>
    entry.type === 'message' &&
    entry.from === 'agent' &&
    entry.message.method === undefined &&
    entry.server === call.server &&
    entry.atMs > first.request.atMs &&
    entry.atMs < response.atMs
  const heldMs =
    sum(tries, (one) => (one.request.heldMs ?? 0) + (one === last ? 0 : (one.response?.heldMs ?? 0))) +
    sum(wire.filter(isAnswer), (entry) => entry.heldMs)
  const wireMs =
    response.from === 'tap' ? null : Math.max(0.01, Number((response.atMs - first.request.atMs - heldMs).toFixed(2)))
  const shown = call.result?.text.length ?? Number.POSITIVE_INFINITY
  const isCutDown = lengthSent(last) > Math.max(LARGE_RESULT, 2 * shown)
  return { ...seen, wireMs, resultBytes: response.resultBytes ?? null, isCutDown, sent: resultOf(last) }
}

/** Characters. Agents reword smaller results, but do not cut them. */
const LARGE_RESULT = 10_000

/** The server's whole text, if the agent showed the model only a part. */
export function unshownText({ isCutDown, sent }: WitnessedCall): string | undefined {
  return isCutDown ? textOf(sent) || JSON.stringify(sent?.structuredContent) : undefined
}

/** An agent shows the text or the structured content, so this is the shorter. */
function lengthSent(exchange: Exchange): number {
  const result = resultOf(exchange)
  const lengths = [textOf(result).length, JSON.stringify(result?.structuredContent)?.length]
  return min(lengths, (length) => length || undefined) ?? 0
}

const REDIRECTED = 'sent a redirect that the agent did not follow'

/** Requests that an agent leaves open for as long as it runs. */
const LONG_POLLS = ['subscriptions/listen']

export function isPending({ method, response, failure, redirected }: Exchange): boolean {
  return !response && !failure && !redirected && !LONG_POLLS.includes(method)
}

/** An agent that has lost its server fails later calls by itself, with nothing on the wire but its tries to reconnect. */
function findOutage({ server, result }: Call, all: Exchange[], wire: WireEntry[]): TransitFailure | null {
  if (!result) return null
  const atMs = result.atMs ?? Number.POSITIVE_INFINITY
  const own = all.filter(({ request }) => request.server === server && request.atMs <= atMs)
  const answeredAtMs = own.reduce((latest, { response }) => Math.max(latest, response?.atMs ?? 0), 0)
  const exits = wire.flatMap((entry) =>
    entry.type === 'exit' && entry.server === server
      ? { atMs: entry.atMs, reason: describeWireExit(entry), status: null }
      : [],
  )
  const losses = [
    ...exits,
    ...own.flatMap(({ method, failure }) => (method === 'tools/call' && failure?.gaveUp ? [] : (failure ?? []))),
  ]
  return losses.findLast((loss) => loss.atMs >= answeredAtMs && loss.atMs <= atMs) ?? null
}
