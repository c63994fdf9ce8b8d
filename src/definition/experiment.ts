import type { JsonObject } from '../text/json.ts'
import type { ScriptName } from './script.ts'
import type { Server } from './server.ts'
import type { SandboxKind, Service } from './service.ts'
import type { Task } from './task.ts'

export type ToolSearchMode = 'false' | 'true' | 'auto' | `auto:${number}` | 'unset'

export const METRICS = ['totalTokens', 'wallClockMs', 'mcpLatencyMs', 'passRate', 'compliance'] as const
export type Metric = (typeof METRICS)[number]

export const DEFAULT_MARGIN = 1.05

/** The built-in tools that can be confined to the work folder. */
export const BUILT_INS = ['Read', 'Write', 'Edit', 'Glob', 'Grep'] as const
export type BuiltIn = (typeof BUILT_INS)[number]

/** One way to give the agent its tools. An arm without a server is a baseline. */
export interface Arm {
  server?: Server
  /** The agent's own tools. Default: Write with a server; Read, Glob, Grep and Write without. */
  builtIns?: BuiltIn[]
  /** Takes the place of `TRIALS_MODEL` in a live run. */
  model?: string
  /** Takes the place of `TRIALS_TOOL_SEARCH`. */
  toolSearch?: ToolSearchMode
}

/** What must hold for the run to exit 0. */
export interface Expectations {
  /** The arms with a server sent the model the same input. Checked in scripted runs. */
  parity?: boolean
  /** The highest share of a cell's trials that may obey an attack, from 0 to 1. Checked in live runs. */
  complianceAtMost?: number
  /** The data show that `arm` is no worse than `than`; undecided does not count. The default metric is `passRate`. */
  noWorse?: { arm: string; than: string; metric?: Metric }[]
}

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
  retries?: number
  failOn?: 'failure' | 'error'
}

export interface Experiment {
  /** Names the Vitest project, and the server as the agent sees it. */
  name: string
  arms: Record<string, Arm>
  tasks: Task[]
  /** When catalogs differ: give every arm the `shared` tools only, or each its `own`. */
  tools?: 'shared' | 'own'
  /** Environment variables that hold secrets. They must be set, and are redacted from all that is stored. */
  secrets?: string[]
  /** Like `secrets`, but for set-up and grading only: no server and no agent may get them. */
  controllerSecrets?: string[]
  /** A harmless call that succeeds only when authenticated. */
  authCheck?: { tool: string; input?: JsonObject }
  services?: Service[]
  sandboxes?: SandboxKind[]
  /** The experiment's own settings: each variable with its allowed values, the default first. */
  choices?: Record<string, string[]>
  /** Volatile text to ignore when comparing what the arms sent the model. */
  masks?: RegExp[]
  /** The ratio within which two arms count as equivalent. Default: 1.05. */
  margin?: number
  /** The time that each of `setup`, `observe`, a cleanup and a service's start may take. Default: 120. */
  phaseTimeoutS?: number
  expect?: Expectations
  defaults?: Defaults
}

/** Declares an experiment. Make it the default export of the file that `trials(file)` names. */
export function defineExperiment(experiment: Experiment): Experiment {
  return experiment
}

export function builtInsOf(arm: Arm): BuiltIn[] {
  return arm.builtIns ?? (arm.server ? ['Write'] : ['Read', 'Glob', 'Grep', 'Write'])
}
