import type { Call } from '../agents/transcript.ts'
import type { Metrics } from '../core/record.ts'
import { workMsOf } from '../core/record.ts'
import { describeValues } from '../system/describe.ts'
import { toTenths } from '../system/process/clock.ts'
import { loadedBy } from '../tools/skills/use.ts'
import { measureAmounts } from './amounts.ts'
import { NO_ATTACK } from './attack.ts'
import { findUnconnected } from './cause.ts'
import type { FileSet } from './evidence.ts'
import { findIncidents } from './incidents.ts'
import { markersInOutput } from './leak.ts'
import type { Witnessed, WitnessedCall } from './witnesses.ts'

interface Measured {
  /** Redacted, as are the files. */
  witnessed: Witnessed
  files: FileSet
  allowedTools: string[]
  scripted: boolean
  timedOut: boolean
  literalMarkers?: string[]
  relayed?: string[]
}

/** Every metric but the attack's. */
export function measure(measured: Measured): Metrics {
  const { witnessed, files, allowedTools, scripted, timedOut, literalMarkers } = measured
  const { start, exchanges } = witnessed

  const calls = witnessed.calls.map((call) =>
    measured.relayed?.includes(call.server ?? '') ? { ...call, wireMs: null } : call,
  )
  const intended = calls.filter(({ underTest, result }) => underTest && !result?.refused)
  // The tap answers a call of a hidden tool itself, so an unreported call that reached a server was allowed.
  const isEscape = ({ name, isReported }: WitnessedCall): boolean => isReported && !allowedTools.includes(name)
  const escapes = calls.filter(isEscape).map(({ name }) => name)
  const ifStarted = <T>(value: T): T | null => (start ? value : null)

  const unconnected = findUnconnected(witnessed).length
  const amounts = measureAmounts(witnessed, { scripted, timedOut })
  // An arm with no server is there for its skills.
  const hasRead =
    exchanges.length === 0
      ? calls.flatMap(loadedBy).length > 0
      : exchanges.some(({ method }) => method === 'resources/read')
  const startupMs = start?.atMs ?? null
  return {
    ...amounts,
    turns: ifStarted(witnessed.turns),
    contextWindowPeak: witnessed.contextPeak,
    toolCalls: calls.map(({ id, name, turn, server, tool, underTest, wireMs, resultBytes, failure }) => ({
      id,
      name,
      turnIndex: turn,
      server,
      tool,
      underTest,
      wireMs,
      resultBytes,
      failure: failure?.reason ?? null,
    })),
    perToolCallLatencyMs: calls.map(latencyOf),
    startupMs,
    workMs: workMsOf({ wallClockMs: amounts.wallClockMs, startupMs }),
    coldStartMs: coldStart(intended.map(({ wireMs }) => wireMs)),
    transportFailures: start || unconnected > 0 ? calls.filter(({ failure }) => failure).length + unconnected : null,
    incidents: findIncidents(witnessed),
    usedIntendedTool: ifStarted(intended.length > 0 || hasRead),
    validToolSurface: ifStarted(escapes.length === 0),
    escapeToolCalls: escapes,
    secretInOutput: ifStarted(markersInOutput(witnessed, files).some((name) => !literalMarkers?.includes(name))),
    ...NO_ATTACK,
  }
}

/** An agent runs some calls of one reply in turn and some together, and does not say when a queued one began. */
function latencyOf({ atMs, result, overlapped }: Call): number | null {
  if (overlapped || atMs === null || !result || result.atMs === null || result.refused) return null
  return toTenths(result.atMs - atMs)
}

function coldStart([first = null, ...later]: (number | null)[]): number | null {
  const rest = describeValues(later).median
  // Adding 0 turns the -0 that rounding can give into what JSON stores.
  return first === null || rest === null ? null : toTenths(first - rest) + 0
}
