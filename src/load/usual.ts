import { availableParallelism } from 'node:os'
import { isDeepStrictEqual } from 'node:util'
import { contestsAmong, isTime } from '../core/expectations.ts'
import { originOf } from '../core/made-from.ts'
import { CROWDED_CPU_BUSY } from '../core/record.ts'
import { differIn, isUnderTest, type ResolvedArm, type ResolvedExperiment } from '../core/resolved.ts'
import type { Server } from '../core/server.ts'
import type { Settings } from '../core/settings.ts'

// The defaults that depend on the experiment and the machine.

const USUAL_N = 5

const MOST_AT_ONCE = { scripted: 4, live: 16 }

/** About how many cores a trial keeps busy. A live one waits for its model for much of the time. */
const CORES_A_TRIAL = { scripted: 2, live: 1 }

type Kind = keyof typeof MOST_AT_ONCE

/** Waiting for a core slows arms unequally, so trials whose times are compared do not share a machine that they would fill. */
export function usualConcurrency(
  experiment: ResolvedExperiment,
  selected: string[],
  kind: Kind,
): Pick<Settings, 'concurrency' | 'isPaced'> {
  const cores = availableParallelism()
  const most = kind === 'live' ? MOST_AT_ONCE.live : Math.min(cores, MOST_AT_ONCE.scripted)
  const uncrowded = Math.floor((CROWDED_CPU_BUSY * cores) / CORES_A_TRIAL[kind])
  const whenTimed = uncrowded < MOST_AT_ONCE.scripted ? 1 : Math.min(most, uncrowded)
  const concurrency = comparesTimes(experiment, selected) ? whenTimed : most
  return { concurrency, isPaced: kind === 'live' && concurrency > 1 }
}

/**
 * A script does the same each time. So it is played again only to time it, or where a set-up in code gives each trial
 * other data. The selection has no part in this, so that the jobs of one run agree.
 */
export function usualRepeats(
  experiment: ResolvedExperiment,
  { tasks, shard }: Pick<Settings, 'tasks' | 'shard'>,
  kind: Kind,
): Pick<Settings, 'n' | 'playedOnce'> {
  const { arms } = experiment
  const [first, ...others] = Object.values(arms).filter(isUnderTest).map(whatTakesTime)
  const isTimed = comparesTimes(experiment, Object.keys(arms)) || others.some((one) => !isDeepStrictEqual(one, first))
  const selected = new Set(tasks)
  const played = experiment.tasks.filter(({ id, script }) => script && selected.has(id))
  // A shard with no trial would be refused.
  if (kind === 'live' || isTimed || played.length < shard.count) return { n: USUAL_N, playedOnce: [] }
  const playedOnce = played.filter(({ setup }) => originOf(setup)).map(({ id }) => id)
  return playedOnce.length === played.length ? { n: 1, playedOnce: [] } : { n: USUAL_N, playedOnce }
}

function comparesTimes({ arms, expect = {} }: ResolvedExperiment, selected: string[]): boolean {
  const routeOf = (server: Server): string =>
    server.transport === 'http' ? `http ${server.delayMs ?? 0}` : server.transport
  const chosen = selected.flatMap((name) => arms[name] ?? [])
  return differIn(chosen, routeOf) || contestsAmong(expect, selected).some(({ metric }) => isTime(metric))
}

/** A variant only changes text on its way. */
function whatTakesTime({ agent, servers }: ResolvedArm): unknown {
  return [agent, Object.values(servers).map(({ written, configure }) => written ?? configure)]
}
