import { availableParallelism } from 'node:os'
import picomatch from 'picomatch'
import { contestsAmong, isTime } from '../core/expectations.ts'
import { CROWDED_CPU_BUSY } from '../core/record.ts'
import type { ResolvedExperiment } from '../core/resolved.ts'
import { differIn } from '../core/resolved.ts'
import { SCRIPTED } from '../core/script.ts'
import type { Server } from '../core/server.ts'
import type { RunRequest, Settings } from '../core/settings.ts'
import { ARMS_OWN } from '../core/settings.ts'
import { UsageError } from '../system/errors.ts'
import { listSome } from '../system/text/format.ts'

/** Fills in a request, from the experiment's defaults and then ours. `labelOf` says how the user spelled a setting. */
export function settle(
  experiment: ResolvedExperiment,
  { live, ...request }: RunRequest,
  labelOf = (field: 'arms' | 'tasks' | 'tiers'): string => field,
): Settings {
  const { defaults, arms, tasks, choices = {} } = experiment
  const given: RunRequest = { ...defined(defaults), ...defined(request) }
  const select = (field: 'arms' | 'tasks' | 'tiers', known: string[]): string[] => {
    const match = (item: string): string | string[] =>
      (/[*?[{]/.test(item) ? matchGlob : choose)(labelOf(field), item, known)
    const wanted = new Set(given[field]?.flatMap(match) ?? known)
    return known.filter((item) => wanted.has(item))
  }
  const { run = timestampName(), model = SCRIPTED, budgetUsd = 10, trialBudgetUsd = 2 } = given
  const isScripted = model.toLowerCase() === SCRIPTED
  const selected = select('arms', Object.keys(arms))
  return {
    // One seed for all runs, so that any two are paired.
    seed: 'default',
    n: 5,
    script: 'careful',
    toolSearch: 'false',
    concurrency: usualConcurrency(experiment, selected, isScripted && !live),
    shard: { index: 1, count: 1 },
    budgetTokens: 10_000_000,
    retries: 2,
    agent: 'claude-code',
    ...given,
    run,
    model: isScripted ? (live ? ARMS_OWN : SCRIPTED) : model,
    budgetUsd,
    trialBudgetUsd,
    arms: selected,
    tasks: select(
      'tasks',
      tasks.map(({ id }) => id),
    ),
    tiers: select('tiers', [...new Set(tasks.map(({ tier }) => String(tier)))]).map(Number),
    choices: Object.fromEntries(
      Object.entries(choices).map(([name, known]) => [
        name,
        choose(name, given.choices?.[name] ?? known[0] ?? '', known),
      ]),
    ),
  }
}

const MOST_AT_ONCE = 4
/** About how many cores a trial keeps busy. A live one waits for its model for much of the time. */
const CORES_A_TRIAL = { scripted: 2, live: 1 }

/** Waiting for a core slows arms unequally, so trials whose times are compared do not share a machine that they would fill. */
function usualConcurrency({ arms, expect = {} }: ResolvedExperiment, selected: string[], isScripted: boolean): number {
  const cores = availableParallelism()
  const usual = Math.min(cores, MOST_AT_ONCE)
  const isTimed =
    differIn(
      selected.flatMap((name) => arms[name] ?? []),
      routeOf,
    ) || contestsAmong(expect, selected).some(({ metric }) => isTime(metric))
  const wouldBeBusy = usual * CORES_A_TRIAL[isScripted ? 'scripted' : 'live'] > CROWDED_CPU_BUSY * cores
  return isTimed && wouldBeBusy ? 1 : usual
}

function defined(request: RunRequest = {}): RunRequest {
  return Object.fromEntries(Object.entries(request).filter(([, value]) => value !== undefined))
}

function routeOf(server: Server): string {
  return server.transport === 'http' ? `http ${server.delayMs ?? 0}` : server.transport
}

export function matchGlob(name: string, glob: string, known: string[]): string[] {
  const isMatch = picomatch(glob, { nocase: true })
  const matches = known.filter((item) => isMatch(item))
  if (matches.length > 0) return matches
  throw new UsageError(
    `${name} has the glob ${JSON.stringify(glob)}, which matches nothing. Choose from: ${listSome(known, 50)}`,
  )
}

function choose(name: string, wanted: string, known: string[]): string {
  const match = known.find((item) => item.toLowerCase() === wanted.toLowerCase())
  if (match !== undefined) return match
  throw new UsageError(`${name} names ${JSON.stringify(wanted)}, which is unknown. Choose from: ${listSome(known, 50)}`)
}

/** A run name that sorts by time. */
function timestampName(): string {
  return new Date().toISOString().replace(/[:.]/g, '-')
}
