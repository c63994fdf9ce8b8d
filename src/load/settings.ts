import picomatch from 'picomatch'
import type { ResolvedExperiment } from '../core/resolved.ts'
import { SCRIPTED } from '../core/script.ts'
import type { RunRequest, Settings } from '../core/settings.ts'
import { ARMS_OWN } from '../core/settings.ts'
import { UsageError } from '../system/errors.ts'
import { listSome } from '../system/text/format.ts'
import { usualConcurrency, usualRepeats } from './usual.ts'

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
  const { n, concurrency, shard = { index: 1, count: 1 } } = given
  const isScripted = model.toLowerCase() === SCRIPTED
  const kind = isScripted && !live ? 'scripted' : 'live'
  const selected = select('arms', Object.keys(arms))
  const ids = select(
    'tasks',
    tasks.map(({ id }) => id),
  )
  return {
    // One seed for all runs, so that any two are paired.
    seed: 'default',
    script: 'careful',
    toolSearch: 'false',
    budgetTokens: 10_000_000,
    retries: 2,
    agent: 'claude-code',
    ...given,
    ...(n === undefined ? usualRepeats(experiment, { tasks: ids, shard }, kind) : { n, playedOnce: [] }),
    ...(concurrency === undefined ? usualConcurrency(experiment, selected, kind) : { concurrency, isPaced: false }),
    shard,
    run,
    model: isScripted ? (live ? ARMS_OWN : SCRIPTED) : model,
    budgetUsd,
    trialBudgetUsd,
    arms: selected,
    tasks: ids,
    tiers: select('tiers', [...new Set(tasks.map(({ tier }) => String(tier)))]).map(Number),
    choices: Object.fromEntries(
      Object.entries(choices).map(([name, known]) => [
        name,
        choose(name, given.choices?.[name] ?? known[0] ?? '', known),
      ]),
    ),
  }
}

function defined(request: RunRequest = {}): RunRequest {
  return Object.fromEntries(Object.entries(request).filter(([, value]) => value !== undefined))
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
