import { groups } from 'd3-array'
import { describeIncident } from '../analysis/incidents.ts'
import type { Incident } from '../core/record.ts'
import { RESTARTED, wasRestarted } from '../engine/gates/loading.ts'
import { findRefusals } from '../engine/gates/provider.ts'
import { findBreaches, PROVIDER_NAMES, type Provider } from '../engine/gates/provider-rules.ts'
import type { ShownServer } from '../engine/gates/shown.ts'
import type { Survey } from '../engine/gates/survey.ts'
import { findIncidents } from '../grading/incidents.ts'
import { objectIn } from '../system/text/json.ts'
import type { WireEntry } from '../tools/mcp/wire.ts'
import { finding } from './finding.ts'
import type { Finding } from './profile.ts'

const KINDS: Partial<Record<Incident['kind'], Parameters<typeof finding>[0]>> = {
  exit: 'crash',
  stray: 'stray-output',
  partial: 'stray-output',
  repeated: 'stray-output',
  question: 'needs-user',
}

/** What went wrong between the agent and one server, from the wire. */
export function findMishaps(survey: Survey, server: string): Finding[] {
  const { witnessed } = survey.session
  const {
    tools = [],
    hasResources,
    isIncomplete,
  } = survey.servers.find(({ name }) => name === server)?.introduction ?? {}
  return [
    ...(tools.length > 0 || hasResources || isIncomplete
      ? []
      : [finding('no-tools', null, 'The server lists no tools.')]),
    ...(wasRestarted(survey, server) ? [finding('restart', null, `The server ${RESTARTED}`)] : []),
    ...witnessed.calls
      .filter((call) => call.server === server && (call.failure || call.isAwaited))
      .map(({ tool, failure }) => {
        const isSpoiled = witnessed.wire.some((entry) => entry.server === server && isSpoiledAnswer(entry))
        const reason = isSpoiled
          ? 'wrote other text on the line of its answer. Write logs to standard error'
          : (failure?.reason ?? 'had not answered when the time ran out')
        return finding('unanswered', tool, `A sample call got no answer: the server ${reason}.`)
      }),
    ...findIncidents(witnessed).flatMap((incident) => {
      const kind = incident.server === server && KINDS[incident.kind]
      if (kind === 'needs-user')
        return finding(kind, null, `A sample call asked the user, and was cancelled: ${incident.detail}`)
      return kind ? finding(kind, null, describeIncident(incident)) : []
    }),
  ]
}

/** Text before an answer, with no line break between them, makes the answer unreadable. */
export function isSpoiledAnswer(entry: WireEntry): boolean {
  if (entry.type !== 'stray' || entry.from !== 'server') return false
  return entry.text === undefined || (entry.text.includes('"jsonrpc"') && /"(result|error)"\s*:/.test(entry.text))
}

/** By server: what the agent's provider would refuse of the request. A breach of the whole goes to the largest server. */
export function findRefused(
  survey: Survey,
  servers: ShownServer[],
  provider: Provider | undefined,
): Map<string, Finding[]> {
  const [largest] = servers.toSorted((x, y) => y.tools.length - x.tools.length)
  const refusals = provider ? findRefusals(survey, provider) : []
  return new Map(
    groups(refusals, ({ ref }) => ref?.server ?? largest?.name ?? '').map(([server, own]) => [
      server,
      own.map(({ ref, level, message }) => finding('refused', ref?.tool ?? null, message, { level })),
    ]),
  )
}

/** What the providers of no profiled agent would refuse of the tools as they are written. An agent may mend it on the way. */
export function findRefusedElsewhere({ tools }: ShownServer, profiled: (Provider | undefined)[]): Finding[] {
  const others = (Object.keys(PROVIDER_NAMES) as Provider[]).filter((provider) => !profiled.includes(provider))
  const advise = (tool: string | null, { message }: { message: string }): Finding =>
    finding('other-provider', tool, `${message} Some agents mend this on the way: see with --agent.`)
  return others.flatMap((provider) => [
    ...findBreaches(provider, 'count', tools.length).map((breach) => advise(null, breach)),
    ...tools.flatMap(({ listed }) =>
      findBreaches(provider, 'schema', objectIn(listed.inputSchema)).map((breach) => advise(listed.name, breach)),
    ),
  ])
}
