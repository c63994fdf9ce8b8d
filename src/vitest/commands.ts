import type { PlannedTrial } from '../experiment/matrix.ts'
import type { Plan } from '../experiment/plan.ts'
import { caseName } from './context.ts'

function quote(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`
}

/** The run's command, with the settings that it was given and these changes. An undefined value drops a setting. */
function command({ experiment, env }: Plan, changes: Record<string, string | undefined>, ...flags: string[]): string {
  const isSetting = (name: string): boolean =>
    (name.startsWith('TRIALS_') || name in (experiment.choices ?? {})) &&
    ![...(experiment.secrets ?? []), ...(experiment.controllerSecrets ?? [])].includes(name)
  const settings = Object.entries({ ...env, ...changes }).flatMap(([name, value]) =>
    isSetting(name) && value ? [`${name}=${quote(value)}`] : [],
  )
  return [...settings.sort(), 'npx vitest run --project', experiment.name, ...flags.map(quote)].join(' ')
}

export function resumeCommand(plan: Plan, filters: string[]): string {
  return command(plan, { TRIALS_RUN: plan.settings.run }, ...filters)
}

/** Runs one trial again, in a new run with the same seed. */
export function repeatCommand(plan: Plan, trial: PlannedTrial): string {
  const selection = {
    TRIALS_ARMS: undefined,
    TRIALS_TASKS: undefined,
    TRIALS_TIERS: undefined,
    TRIALS_SHARD: undefined,
  }
  return command(
    plan,
    { ...selection, TRIALS_RUN: undefined, TRIALS_SEED: plan.settings.seed },
    '-t',
    `^${caseName(trial)}$`,
  )
}
