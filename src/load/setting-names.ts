import { distance } from 'fastest-levenshtein'
import type { Experiment } from '../core/experiment.ts'
import { UsageError } from '../system/errors.ts'
import type { Environment } from '../system/process/environment.ts'

/** Without one of these, a run does more than was meant. */
const SELECTING = ['TRIALS_ARMS', 'TRIALS_TASKS', 'TRIALS_TIERS'] as const
const LIMITING = [
  ...SELECTING,
  'TRIALS_BUDGET_USD',
  'TRIALS_TRIAL_BUDGET_USD',
  'TRIALS_BUDGET_TOKENS',
  'TRIALS_SHARD',
  'TRIALS_REPLAY',
] as const

const READ_ELSEWHERE = [
  'TRIALS_CLAUDE',
  'TRIALS_CODEX',
  'TRIALS_GEMINI',
  'TRIALS_CANARY',
  'TRIALS_BROWSER',
  'TRIALS_PRICE_TABLE',
]
const PREFIX = 'TRIALS_'

type Declaring = Pick<Experiment, 'choices' | 'secrets' | 'controllerSecrets'>

/** The `TRIALS_*` variables that are set, and that neither this package nor one of the experiments declares. */
export function findUnknownNames(
  env: Environment,
  experiments: Declaring[],
  settings: string[],
): { name: string; nearest: string }[] {
  const declared = experiments.flatMap(({ choices = {}, secrets = [], controllerSecrets = [] }) => [
    ...Object.keys(choices),
    ...secrets,
    ...controllerSecrets,
  ])
  const known = [...settings, ...READ_ELSEWHERE, ...declared.filter((name) => name.startsWith(PREFIX))]
  return Object.keys(env)
    .filter((name) => name.toUpperCase().startsWith(PREFIX) && env[name]?.trim())
    .filter((name) => !known.includes(name) && !declared.includes(name))
    .map((name) => ({ name, nearest: known.reduce((best, next) => (gap(name, next) < gap(name, best) ? next : best)) }))
}

/** Edits for each letter of the longer name. Leaving off a unit, as in TRIALS_BUDGET, is no edit. */
function gap(name: string, known: string): number {
  const [typed, meant] = [name.toUpperCase().slice(PREFIX.length), known.slice(PREFIX.length)]
  const spellings = [meant, meant.replace(/_(USD|S)$/, '')]
  return Math.min(...spellings.map((one) => distance(typed, one) / Math.max(typed.length, one.length, 1)))
}

/** One slip in five letters. */
const NEAR = 0.2

/**
 * Refuses a near miss where ignoring it would run, or pay for, far more than was meant. Any other unknown name may be
 * one that the user's own code reads.
 */
export function refuseNearMisses(env: Environment, experiment: Declaring, isLive: boolean, settings: string[]): void {
  for (const { name, nearest } of findUnknownNames(env, [experiment], settings)) {
    const isSingular = SELECTING.some((plural) => plural === `${name}S`)
    const liftsLimit =
      LIMITING.some((limit) => limit === nearest) && gap(name, nearest) <= NEAR && !env[nearest]?.trim()
    if (isSingular || (isLive && liftsLimit)) throw new UsageError(`${name} is not a setting. Rename it to ${nearest}.`)
  }
}
