import { SCRIPTED } from '../definition/script.ts'
import type { Plan } from '../run/plan.ts'
import type { Manifest } from '../store/manifest.ts'
import type { TrialKey } from '../store/record.ts'
import { shellWord } from '../text/escape.ts'
import { caseName } from './context.ts'

function command(project: string, settings: Record<string, string | undefined>, flags: string[]): string {
  const assignments = Object.entries(settings).flatMap(([name, value]) =>
    value ? [`${name}=${shellWord(value)}`] : [],
  )
  return [...assignments.sort(), 'npx vitest run --project', project, ...flags.map(shellWord)].join(' ')
}

/** The settings that the run was given. */
function givenSettings({ experiment, env }: Plan): Record<string, string | undefined> {
  const { choices = {}, secrets = [], controllerSecrets = [] } = experiment
  const isSetting = (name: string): boolean =>
    (name.startsWith('TRIALS_') || name in choices) && name !== 'TRIALS_CANARY'
  return Object.fromEntries(
    Object.entries(env).filter(([name]) => isSetting(name) && ![...secrets, ...controllerSecrets].includes(name)),
  )
}

export function resumeCommand(plan: Plan, filters: string[]): string {
  return command(plan.experiment.name, { ...givenSettings(plan), TRIALS_RUN: plan.settings.run }, filters)
}

/** Runs one trial again, in a new run with the same seed. */
export function repeatCommand(
  experiment: string,
  settings: Pick<
    Manifest['settings'],
    'replay' | 'model' | 'script' | 'toolSearch' | 'seed' | 'timeoutS' | 'lifetime' | 'choices' | 'trialBudgetUsd'
  >,
  trial: TrialKey,
): string {
  const variables = {
    ...settings.choices,
    TRIALS_REPLAY: settings.replay ?? undefined,
    TRIALS_SEED: settings.seed,
    TRIALS_N: String(trial.trialN),
    TRIALS_MODEL: settings.model,
    TRIALS_SCRIPT: settings.script,
    TRIALS_TOOL_SEARCH: settings.toolSearch,
    TRIALS_TIMEOUT_S: settings.timeoutS?.toString(),
    TRIALS_TRIAL_BUDGET_USD: settings.model === SCRIPTED ? undefined : settings.trialBudgetUsd?.toString(),
    TRIALS_LIFETIME: settings.lifetime ?? undefined,
  }
  return command(experiment, variables, ['-t', `^${caseName(trial)}$`])
}
