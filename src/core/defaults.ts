import type { ToolSearchMode } from './agent.ts'
import type { ScriptName } from './script.ts'

/** The experiment's own defaults for `TRIALS_*` settings. */
export interface Defaults {
  n?: number
  seed?: string
  model?: string
  script?: ScriptName
  toolSearch?: ToolSearchMode
  concurrency?: number
  timeoutS?: number
  budgetUsd?: number
  trialBudgetUsd?: number
  budgetTokens?: number
  retries?: number
  failOn?: 'failure' | 'error'
}
