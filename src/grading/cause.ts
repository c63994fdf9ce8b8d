import { greatest } from 'd3-array'
import { closingTime } from '../agents/transcript.ts'
import type { EndEvent } from '../core/events.ts'
import type { Cause, CutShort } from '../core/record.ts'
import { SHELL } from '../core/shell.ts'
import { objectIn } from '../system/text/json.ts'
import type { TransitFailure } from '../tools/mcp/exchanges.ts'
import { describeWireExit, resultOf } from '../tools/mcp/exchanges.ts'
import { ownExits } from './incidents.ts'
import type { Witnessed } from './witnesses.ts'
import { isPending } from './witnesses.ts'

/** Whether a trial that this cut short is a result. The others say nothing of the arm, and are run again. */
export function isResult(cause: Cause | null): boolean {
  return cause !== 'provider' && cause !== 'harness'
}

/** Our own login has expired, or we have asked too often. */
const OUR_STATUSES = [401, 429]

/** The model reads a resource with a tool of the agent's, so no call names the server. */
const READ = 'resources/read'

interface Ending {
  timedOut: boolean
  timeoutS: number
  /** What the agent threw. */
  thrown: string | null
  /** False when it was to be stopped at its start. */
  needsEnd: boolean
}

const by = (cause: Cause, reason: string): CutShort => ({ cause, reason })

/** What cut a trial short, from both witnesses. Where the provider and a server both failed, the provider is the cause. */
export function findCutShort(witnessed: Witnessed, { timedOut, timeoutS, thrown, needsEnd }: Ending): CutShort | null {
  const { start, end, retrying } = witnessed
  if (witnessed.overCap) return by('agent', `The trial reached its cap of ${witnessed.overCap}.`)
  if (timedOut && retrying)
    return by('provider', `The time ran out while the agent was retrying the model's API (${retrying}).`)
  if (timedOut && hasStalled(witnessed)) {
    const seconds = Math.round(witnessed.silenceMs / 1000)
    return by('provider', `The time ran out when the model's API had sent nothing for ${seconds} s.`)
  }
  if (!timedOut && end?.outcome === 'api-failed') return by('provider', `The model's API failed. ${end.text ?? ''}`)

  const byServer =
    blameConnections(witnessed) ?? blameLastCalls(witnessed) ?? (timedOut ? blameWait(witnessed, timeoutS) : null)
  if (byServer) return byServer

  if (timedOut && !start) return by('harness', 'The time ran out before the agent had started.')
  if (timedOut) return by('agent', `The agent had not finished after ${timeoutS} s.`)
  if (thrown !== null) return by('harness', thrown)
  if (!start) return by('harness', 'The agent never yielded its "start" event.')
  if (!end) return needsEnd ? by('harness', 'The agent never yielded its "end" event.') : null
  if (end.outcome === 'budget') return by('agent', `The agent stopped at a limit of its own. ${end.text ?? ''}`.trim())
  if (end.rejected) return blameLastResult(witnessed, end)
  return end.outcome === 'model-failed' ? by('agent', `The model failed. ${end.text ?? ''}`) : null
}

/** A trial that is merely slow also ends within a request. A stall has taken most of its time. */
function hasStalled({ silenceMs, start, stoppedAtMs, waitedMs }: Witnessed): boolean {
  return silenceMs > 0 && silenceMs > ((stoppedAtMs ?? 0) - (start?.atMs ?? 0) - waitedMs) / 2
}

/** Of the results that came together last, the largest stands for them all. */
function blameLastResult({ calls }: Witnessed, { rejected, text = '' }: EndEvent): CutShort {
  const answered = calls.filter(({ result }) => result)
  const last = greatest(
    answered.filter(({ turn }) => turn === answered.at(-1)?.turn),
    ({ resultBytes, result }) => resultBytes ?? result?.text.length,
  )
  const after = last ? ` after the result of ${last.tool}` : ''
  if (rejected === 'media') return by('agent', `The model could not take an image or a file${after}. ${text}`)
  const overflow = last ? { server: last.server, tool: last.tool } : null
  return { cause: 'agent', reason: `The model's context overflowed${after}. ${text}`, overflow }
}

function blame(failure: Pick<TransitFailure, 'status'>, reason: string): CutShort {
  return { cause: OUR_STATUSES.includes(failure.status ?? 0) ? 'harness' : 'server', reason }
}

/** The servers that the agent says it could not connect to, and those that the wire shows never gave it a result. */
export function findUnconnected(witnessed: Witnessed): string[] {
  const { start, exchanges, wire } = witnessed
  const tried = new Set(wire.filter(({ atMs }) => atMs <= closingTime(witnessed)).map(({ server }) => server))
  for (const exchange of exchanges) if (resultOf(exchange)) tried.delete(exchange.request.server)
  // One that is still starting has not failed, unless the agent was left waiting for it.
  const hasFailed = (server: string): boolean => !start || findLoss(witnessed, server) !== undefined
  return [...new Set([...(start?.unconnected ?? []), ...[...tried].filter(hasFailed)])]
}

function findLoss(witnessed: Witnessed, server: string): Pick<TransitFailure, 'reason' | 'status'> | undefined {
  const exit = ownExits(witnessed).findLast((entry) => entry.server === server)
  if (exit) return { reason: describeWireExit(exit), status: null }
  const last = witnessed.exchanges.findLast(({ request }) => request.server === server)
  const error = last?.response && objectIn(last.response.message.error).message
  return last?.failure ?? (error ? { reason: `refused ${last.method} (${error})`, status: null } : undefined)
}

function blameConnections(witnessed: Witnessed): CutShort | null {
  const [server] = findUnconnected(witnessed)
  if (server === undefined) return null
  if (!witnessed.wire.some((entry) => entry.server === server)) {
    return by('harness', `The agent says that the server "${server}" did not connect, but it never tried to reach it.`)
  }
  const loss = findLoss(witnessed, server) ?? { reason: 'did not answer in time', status: null }
  return blame(loss, `The server "${server}" did not connect: it ${loss.reason}`)
}

/** A failure that the agent got over is part of its result. One in its last reply with calls took its chance away. */
function blameLastCalls({ calls, exchanges }: Witnessed): CutShort | null {
  const last = exchanges.findLast(({ method }) => method === 'tools/call' || method === READ)
  if (last?.method === READ && last.failure) {
    const { request, params, failure } = last
    return blame(failure, `The server "${request.server}" failed the last read, of ${params.uri}: it ${failure.reason}`)
  }
  const sent = calls.filter(({ server, result, failure }) => server !== null && (failure || !result?.refused))
  const lastByServer = new Map(sent.filter(({ turn }) => turn === sent.at(-1)?.turn).map((call) => [call.server, call]))
  for (const { server, tool, failure } of lastByServer.values()) {
    if (failure) return blame(failure, `The server "${server}" failed the last call, to ${tool}: it ${failure.reason}`)
  }
  return null
}

/** Whether some server's own last call failed in transit, though the agent went on to other servers. */
export function lostAServer({ calls }: Witnessed): boolean {
  const last = new Map(calls.filter(({ server }) => server !== null).map((call) => [call.server, call.failure]))
  return [...last.values()].some((failure) => failure && blame(failure, '').cause === 'server')
}

function blameWait({ calls, start, exchanges }: Witnessed, timeoutS: number): CutShort | null {
  const call = calls.find(({ isAwaited }) => isAwaited)
  const opening = exchanges.findLast((exchange) => isPending(exchange) && (!start || exchange.method === READ))
  const [server, request] = call ? [call.server, call.tool] : [opening?.request.server, opening?.method]
  // The model chose the command that is still running.
  if (!server || (server === SHELL && request === SHELL)) return null
  return by('server', `The server "${server}" had not answered ${request} when the ${timeoutS} s ran out.`)
}
