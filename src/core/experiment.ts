import type { JsonObject } from '../system/text/json.ts'
import type { Agent, AgentName, ApiAgentData, BuiltIn, ToolSearchMode } from './agent.ts'
import type { AttackOptions } from './attack-options.ts'
import { completeTask } from './complete-task.ts'
import type { Defaults } from './defaults.ts'
import type { Expectations } from './expectations.ts'
import type { Server, ServerData } from './server.ts'
import type { SandboxKind, Service } from './service.ts'
import type { Shell } from './shell.ts'
import type { TapHooks } from './tap-hooks.ts'
import type { Task, TaskInput } from './task.ts'
import type { Variant } from './variant.ts'

/** One way to give the agent its tools. An arm with no server, shell or skill is a baseline. */
export interface Arm {
  /** The arm's one server. The agent sees it under the experiment's name. */
  server?: Server | ServerData
  /** Several servers at once, by the names that the agent sees. */
  servers?: Record<string, Server | ServerData>
  /** A confined shell, for comparing a command-line tool with a server. */
  shell?: Shell
  /** Folders with a SKILL.md, from the experiment's file. Each agent loads them in its own way. */
  skills?: string[]
  /** Takes the place of `TRIALS_AGENT`: a bundled agent's name, `api` with settings, or one made by `defineAgent` or `apiAgent`. */
  agent?: AgentName | Agent | ApiAgentData
  /** Added to the agent's own system prompt. */
  systemPrompt?: string
  /** Changes what passes between the agent and the arm's servers. */
  tap?: TapHooks
  /** The same, as data. */
  variant?: Variant
  /** The agent's own tools. Default: Write with a server; Read, Glob, Grep and Write without. */
  builtIns?: BuiltIn[]
  /** Takes the place of `TRIALS_MODEL` in a live run. */
  model?: string
  /** Takes the place of `TRIALS_TOOL_SEARCH`. */
  toolSearch?: ToolSearchMode
  /** Change it after a change that a resume cannot see, as in a file that the server imports. The resume is then refused. */
  version?: string | number
}

/** Dollars for a million tokens. The cache's reads and writes cost what other input does, unless they are given. */
export interface ModelPrice {
  input: number
  output: number
  cacheRead?: number
  cacheWrite?: number
}

/** An experiment with a name, arms and a list of tasks, as `defineExperiment` gives it back. */
export interface Experiment {
  /** Names the Vitest project, and an arm's `server` as the agent sees it. */
  name: string
  arms: Record<string, Arm>
  tasks: Task[]
  /** Adds attacked copies of the tasks, as `withAttacks` does. */
  attacks?: boolean | AttackOptions
  /** When catalogs differ: give every arm the `shared` tools only, or each its `own`. */
  tools?: 'shared' | 'own'
  /** Environment variables that hold secrets. They must be set, and are redacted from all that is stored. */
  secrets?: string[]
  /** Like `secrets`, but for set-up and grading only: no server and no agent may get them. */
  controllerSecrets?: string[]
  /** By the name of a server's variable, header, flag or parameter: whether it is a secret, where the run would guess wrong. */
  isSecret?: Record<string, boolean>
  /** A harmless call that succeeds only when authenticated. */
  authCheck?: { tool: string; input?: JsonObject }
  services?: Service[]
  sandboxes?: SandboxKind[]
  /** The experiment's own settings: each variable with its allowed values, the default first. */
  choices?: Record<string, string[]>
  /** Volatile text to ignore when comparing what the arms sent the model. */
  masks?: (RegExp | string)[]
  /** The ratio within which two arms count as equivalent. Default: 1.05. */
  margin?: number
  /** The time that each of `setup`, `observe`, a cleanup and a service's start may take. Default: 120. */
  phaseTimeoutS?: number
  /** Who decides the tasks' rubrics. Default: the run's own agent and model. */
  judge?: Pick<Arm, 'agent' | 'model'>
  /** By the name under which a model answers, in which `*` is any text. `list` says that its endpoint bills the vendor's price. */
  prices?: Record<string, ModelPrice | 'list'>
  expect?: Expectations
  defaults?: Defaults
}

/** An experiment as it is written, in TypeScript or in YAML. */
export interface ExperimentInput extends Omit<Experiment, 'name' | 'arms' | 'tasks'> {
  /** Default: the name of its file, without the extension. */
  name?: string
  arms?: Record<string, Arm>
  /** Short for one arm, `today`, with this server. */
  server?: Server | ServerData
  /** With `server`: each is an arm beside `today`. */
  variants?: Record<string, Variant>
  /** The tasks, or the path of a task file from the experiment's file. */
  tasks: TaskInput[] | string
}

/** Declares an experiment. Make it the default export of the file that `trials(file)` or `vitest-trials run` is given. */
export function defineExperiment(experiment: Omit<Experiment, 'tasks'> & { tasks: TaskInput[] }): Experiment
export function defineExperiment(experiment: ExperimentInput): ExperimentInput
export function defineExperiment(experiment: ExperimentInput): ExperimentInput {
  const { tasks } = Object(experiment)
  // What is no list of tasks is left for the schema to name.
  return Array.isArray(tasks) ? { ...experiment, tasks: tasks.map((task) => task && completeTask(task)) } : experiment
}
