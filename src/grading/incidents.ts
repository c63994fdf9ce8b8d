import { closingTime } from '../agents/transcript.ts'
import type { Incident } from '../core/record.ts'
import { excerpt, formatCount } from '../system/text/format.ts'
import { unansweredQuestions } from '../tools/mcp/elicitations.ts'
import { describeWireExit, exchangesOf, resultOf } from '../tools/mcp/exchanges.ts'
import type { WireEntry } from '../tools/mcp/wire.ts'
import type { Witnessed } from './witnesses.ts'

type ExitEntry = Extract<WireEntry, { type: 'exit' }>

/** The exits during the agent's work that the agent did not bring about, by a signal or by hanging up. */
export function ownExits(witnessed: Witnessed): ExitEntry[] {
  const untilMs = closingTime(witnessed)
  const wire = witnessed.wire.filter(({ atMs }) => atMs <= untilMs)
  const firstToClose = (exit: ExitEntry): WireEntry | undefined =>
    wire.find(
      ({ type, server, link }) =>
        server === exit.server && link === exit.link && (type === 'closed' || type === 'exit'),
    )
  return wire.filter((entry): entry is ExitEntry => {
    const first = entry.type === 'exit' ? firstToClose(entry) : undefined
    return first !== undefined && !(first.type === 'closed' && first.by === 'agent')
  })
}

/** Some servers exit on a request that they do not know, and agents start them again for the older handshake. */
export function isProbe({ server, link }: ExitEntry, { exchanges }: Witnessed): boolean {
  const own = exchanges.filter(({ request }) => request.server === server)
  const onLink = own.filter(({ request }) => request.link === link)
  // The agent may have sent its next request before it learnt of the exit.
  return onLink[0]?.method === 'server/discover' && !onLink.some(resultOf) && own.some(resultOf)
}

/** What the servers did that the protocol does not allow, or that the log could not hold, counted by kind. */
export function findIncidents(witnessed: Witnessed): Incident[] {
  const { exchanges, calls, wire } = witnessed
  const incidents = new Map<string, Incident>()
  const add = (server: string, kind: Incident['kind'], detail: string, count = 1): void => {
    const incident = incidents.get(`${server} ${kind}`) ?? { server, kind, count: 0, detail: excerpt(detail, 200) }
    incidents.set(`${server} ${kind}`, { ...incident, count: incident.count + count })
  }
  // The body of an HTTP error or a redirect need be no message. Nor need that of any request but a POST that has an id.
  const asking = new Set(exchanges.map(({ request }) => `${request.server} ${request.link}`))
  const excused = new Set(
    wire.flatMap((entry) => {
      const link = `${entry.server} ${entry.link}`
      return entry.type === 'http' && (entry.status !== 200 || !asking.has(link)) ? link : []
    }),
  )

  for (const entry of wire) {
    const { server, link } = entry
    if (
      (entry.type === 'stray' || entry.type === 'partial') &&
      entry.from === 'server' &&
      !excused.has(`${server} ${link}`)
    ) {
      add(server, entry.type, entry.text ?? `${formatCount(entry.bytes)} bytes`)
    }
    if (entry.type === 'message' && entry.omitted) add(server, 'omitted', `${formatCount(entry.bytes)} bytes`)
    if (entry.type === 'limit') add(server, 'omitted', 'The wire log reached its limit.')
  }
  // A second answer may come after the agent has ended.
  for (const { request, method, repeats } of exchangesOf(wire))
    if (repeats > 0) add(request.server, 'repeated', method, repeats)
  for (const exit of ownExits(witnessed))
    if (!isProbe(exit, witnessed)) add(exit.server, 'exit', describeWireExit(exit))
  for (const { server, tool, failure, isAwaited, isCutDown, resultBytes } of calls) {
    if (server !== null && isCutDown) add(server, 'unshown', `${tool}, with ${formatCount(resultBytes)} bytes`)
    if (server !== null && (failure || isAwaited))
      add(server, 'unanswered', `${tool}: it ${failure?.reason ?? 'had not answered at the end'}`)
  }
  for (const { server, message } of unansweredQuestions(wire)) add(server, 'question', message)
  for (const { server, tool } of witnessed.refusedSchemas) if (server !== null) add(server, 'schema', tool)
  return [...incidents.values()]
}
