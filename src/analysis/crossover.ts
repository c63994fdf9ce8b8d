import { isPartial, mcpLatencies, type StoredTrial } from '../store/read/stored-trial.ts'
import { meanOf } from '../system/describe.ts'
import { onceEach } from '../system/once-each.ts'
import { whyCrowded } from './crowding.ts'
import type { ArmPair } from './matching.ts'
import type { Sample } from './sample.ts'
import type { Interval } from './stats/distributions.ts'
import { meanDifference } from './stats/mean-difference.ts'
import { timedSample, whyLopsided } from './withhold.ts'

/** a − b, in milliseconds. */
export interface Gap extends Interval {
  mean: number
}

export interface Crossover {
  a: string
  b: string
  /** Start-up plus the first MCP call, which carries any cold start. */
  startMs: Gap | null
  /** Each MCP call after the first. */
  perCallMs: Gap | null
  /** The arm whose calls are cheaper, when that is established. */
  fasterPerCall: string | null
  /** The number of calls from which that arm is ahead: 1 when it never trails. The range joins both intervals' ends. */
  calls: ({ estimate: number } & Interval) | null
  /** Why there is no number. */
  reason: string | null
}

/** Models n calls as start + (n − 1) × perCall, and solves for the n at which the two arms have taken equally long. */
export function findCrossover(armPair: ArmPair): Crossover {
  const { a, b } = armPair
  // Where a task makes one call only, no pair is lost: there is none to be had.
  const matches = armPair.matches.filter((match) => [match.a, match.b].some(({ completed }) => completed.some(costOf)))
  const sample = (part: keyof Cost) => timedSample({ a, b, matches }, (trial) => costOf(trial)?.[part] ?? null)
  const perCall = sample('perCall')
  const [startMs, perCallMs] = [gapOf(sample('start').sample), gapOf(perCall.sample)]
  const none = { a, b, startMs, perCallMs, fasterPerCall: null, calls: null }

  if (armPair.unlikeCalls) return { ...none, startMs: null, perCallMs: null, reason: armPair.unlikeCalls }
  const withheld = perCall.withheld ?? whyLopsided(armPair, perCall.sample)
  if (withheld) return { ...none, reason: withheld }
  const crowded = whyCrowded({ a, b, matches }, (trial) => costOf(trial)?.perCall ?? null)
  if (crowded) return { ...none, startMs: null, perCallMs: null, reason: crowded }
  if (!startMs || !perCallMs) {
    return { ...none, reason: 'Too few pairs have a start-up time and two or more timed MCP calls.' }
  }
  if (perCallMs.low <= 0 && perCallMs.high >= 0) {
    return { ...none, reason: 'The per-call difference is not established.' }
  }

  const callsFor = (start: number, each: number): number => Math.max(1, Math.ceil(1 - start / each))
  const corners = [startMs.low, startMs.high].flatMap((start) =>
    [perCallMs.low, perCallMs.high].map((each) => callsFor(start, each)),
  )
  return {
    ...none,
    fasterPerCall: perCallMs.mean < 0 ? a : b,
    calls: { estimate: callsFor(startMs.mean, perCallMs.mean), low: Math.min(...corners), high: Math.max(...corners) },
    reason: null,
  }
}

interface Cost {
  start: number
  perCall: number
}

/** A trial is in a pair with every other arm. */
const costOf = onceEach((trial: StoredTrial): Cost | null => {
  const { completed, calls, startupMs } = trial
  if (!completed || isPartial(trial)) return null
  const times = mcpLatencies(calls)
  const [first, perCall] = [times[0] ?? null, meanOf(times.slice(1))]
  return first === null || perCall === null || startupMs === null ? null : { start: startupMs + first, perCall }
})

function gapOf({ strata }: Sample): Gap | null {
  const usable = strata.filter(({ a, b }) => a.length > 1 && b.length > 1)
  if (usable.length === 0) return null
  const { mean, spread } = meanDifference(usable)
  return spread && { mean, ...spread.ci95 }
}
