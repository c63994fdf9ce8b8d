export { type ApiAgentOptions, apiAgent } from './agents/registry.ts'
export { type Agent, type AgentContext, defineAgent } from './core/agent.ts'
export type { AttackChannel, AttackOptions, Wording } from './core/attack-options.ts'
export { defineTask } from './core/complete-task.ts'
export type { AgentEvent } from './core/events.ts'
export type { Expectations } from './core/expectations.ts'
export type { Expected } from './core/expected.ts'
export { type Arm, defineExperiment, type Experiment, type ExperimentInput } from './core/experiment.ts'
export type { Script, ScriptAgent, ToolResult } from './core/script.ts'
export type { Random } from './core/seed.ts'
export { type HttpConfig, http, type Server, type ServerData, type StdioConfig, stdio } from './core/server.ts'
export {
  defineSandbox,
  defineService,
  type RunContext,
  type Service,
  type ServiceContext,
} from './core/service.ts'
export type { TapHooks } from './core/tap-hooks.ts'
export type { Attack, Check, Elicitation, Evidence, Files, SetupContext, Task, TaskInput } from './core/task.ts'
export type { Variant } from './core/variant.ts'
export { withAttacks } from './grading/attacks/with-attacks.ts'
export { standardChecks } from './grading/expected.ts'
export { fromConfig } from './load/config/from-config.ts'
export { tasksFrom } from './load/tasks/tasks-from.ts'
export { createFetch } from './system/network/fetch.ts'
export { installLine } from './system/process/install-line.ts'
export type { Json, JsonObject } from './system/text/json.ts'
export { trials } from './vitest/plugin.ts'
