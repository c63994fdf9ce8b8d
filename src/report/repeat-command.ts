import { AGENT_NAMES } from '../core/agent.ts'
import type { TrialKey } from '../core/record.ts'
import { SCRIPTED } from '../core/script.ts'
import type { Manifest } from '../store/manifest.ts'
import { escapeRegExp, shellWord } from '../system/text/escape.ts'

export function caseName({ taskId, arm, trialN }: TrialKey): string {
  return `${taskId} on ${arm} #${trialN}`
}

export function runCommand(project: string, settings: Record<string, string | undefined>, flags: string[]): string {
  const assignments = Object.entries(settings).flatMap(([name, value]) =>
    value ? [`${name}=${shellWord(value)}`] : [],
  )
  return [...assignments.sort(), 'npx vitest run --project', project, ...flags.map(shellWord)].join(' ')
}

type Repeated = Omit<Manifest['settings'], 'n' | 'budgetUsd' | 'tasks' | 'judge'>

/** Runs one trial again, in a new run with the same seed. */
export function repeatCommand(experiment: string, settings: Repeated, trial: TrialKey, agent: string | null): string {
  const variables = {
    ...settings.choices,
    // An agent of the user's own is set on its arm.
    TRIALS_AGENT: AGENT_NAMES.find((name) => name === agent && name !== 'claude-code'),
    TRIALS_REPLAY: settings.replay ?? undefined,
    TRIALS_SEED: settings.seed,
    TRIALS_N: String(trial.trialN),
    TRIALS_MODEL: settings.model,
    TRIALS_SCRIPT: settings.script,
    TRIALS_TOOL_SEARCH: settings.toolSearch,
    TRIALS_TIMEOUT_S: settings.timeoutS?.toString(),
    TRIALS_START_TIMEOUT_S: settings.startTimeoutS?.toString(),
    TRIALS_CALL_TIMEOUT_S: settings.callTimeoutS?.toString(),
    TRIALS_TRIAL_BUDGET_USD: settings.model === SCRIPTED ? undefined : settings.trialBudgetUsd?.toString(),
    TRIALS_LIFETIME: settings.lifetime ?? undefined,
  }
  return runCommand(experiment, variables, ['-t', `^${escapeRegExp(caseName(trial))}$`])
}
