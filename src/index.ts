export { type Agent, type AgentContext, defineAgent } from './agents/agent.ts'
export type { AgentEvent } from './agents/events.ts'
export { type ApiAgentOptions, apiAgent } from './agents/registry.ts'
export type { AttackOptions, Wording } from './attacks/options.ts'
export type { AttackChannel } from './attacks/registry.ts'
export { withAttacks } from './attacks/with-attacks.ts'
export { fromConfig } from './config/from-config.ts'
export type { Expectations } from './definition/expectations.ts'
export type { Expected } from './definition/expected.ts'
export { type Arm, defineExperiment, type Experiment } from './definition/experiment.ts'
export type { Script, ScriptAgent, ToolResult } from './definition/script.ts'
export type { Random } from './definition/seed.ts'
export { type HttpConfig, http, type Server, type StdioConfig, stdio } from './definition/server.ts'
export {
  defineSandbox,
  defineService,
  type RunContext,
  type Service,
  type ServiceContext,
} from './definition/service.ts'
export type { TapHooks } from './definition/tap-hooks.ts'
export {
  type Attack,
  type Check,
  defineTask,
  type Elicitation,
  type Evidence,
  type Files,
  type SetupContext,
  type Task,
  type TaskInput,
} from './definition/task.ts'
export { standardChecks } from './grading/expected.ts'
export { tasksFrom } from './tasks/tasks-from.ts'
export type { Json, JsonObject } from './text/json.ts'
export { trials } from './vitest/plugin.ts'
