import type { JsonObject } from '../system/text/json.ts'
import type { Agent, AgentName, BuiltIn, ToolSearchMode } from './agent.ts'
import { completeTask } from './complete-task.ts'
import type { Expectations } from './expectations.ts'
import type { ScriptName } from './script.ts'
import type { Server } from './server.ts'
import type { SandboxKind, Service } from './service.ts'
import type { TapHooks } from './tap-hooks.ts'
import type { Task, TaskInput } from './task.ts'

/** One way to give the agent its tools. An arm without a server is a baseline. */
export interface Arm {
  /** The arm's one server. The agent sees it under the experiment's name. */
  server?: Server
  /** Several servers at once, by the names that the agent sees. */
  servers?: Record<string, Server>
  /** Takes the place of `TRIALS_AGENT`: a bundled agent's name, or one made by `defineAgent` or `apiAgent`. */
  agent?: AgentName | Agent
  /** Added to the agent's own system prompt. */
  systemPrompt?: string
  /** Changes what passes between the agent and the arm's servers. */
  tap?: TapHooks
  /** The agent's own tools. Default: Write with a server; Read, Glob, Grep and Write without. */
  builtIns?: BuiltIn[]
  /** Takes the place of `TRIALS_MODEL` in a live run. */
  model?: string
  /** Takes the place of `TRIALS_TOOL_SEARCH`. */
  toolSearch?: ToolSearchMode
  /** Change it after a change that a resume cannot see, as in the server's own code. The resume is then refused. */
  version?: string | number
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
  budgetTokens?: number
  retries?: number
  failOn?: 'failure' | 'error'
}

export interface Experiment {
  /** Names the Vitest project, and an arm's `server` as the agent sees it. */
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
  /** Who decides the tasks' rubrics. Default: the run's own agent and model. */
  judge?: Pick<Arm, 'agent' | 'model'>
  expect?: Expectations
  defaults?: Defaults
}

/** Declares an experiment. Make it the default export of the file that `trials(file)` names. */
export function defineExperiment(experiment: Omit<Experiment, 'tasks'> & { tasks: TaskInput[] }): Experiment {
  const { tasks } = Object(experiment)
  // What is no list of tasks is left for the check of the definition to name.
  if (!Array.isArray(tasks) || tasks.every((task) => !task || completeTask(task) === task))
    return experiment as Experiment
  return { ...experiment, tasks: tasks.map((task) => task && completeTask(task)) }
}

export function hasServer({ server, servers = {} }: Arm): boolean {
  return server !== undefined || Object.keys(servers).length > 0
}

/** An arm's servers, by the names that the agent sees. */
export function serversOf({ server, servers }: Arm, experimentName: string): Record<string, Server> {
  return { ...(server && { [experimentName]: server }), ...servers }
}

export function builtInsOf(arm: Arm): BuiltIn[] {
  return arm.builtIns ?? (isUnderTest(arm) ? ['Write'] : ['Read', 'Glob', 'Grep', 'Write'])
}

/** The one place that says what makes an arm more than a baseline. */
export function isUnderTest(arm: Arm): boolean {
  return hasServer(arm)
}
