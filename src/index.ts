export { type Arm, defineExperiment, type Expectations, type Experiment } from './experiment/experiment.ts'
export { fromConfig } from './experiment/from-config.ts'
export type { Json, JsonObject } from './experiment/json.ts'
export type { Script, ScriptAgent, ToolResult } from './experiment/script.ts'
export type { Random } from './experiment/seed.ts'
export { type HttpConfig, http, type Server, type StdioConfig, stdio } from './experiment/server.ts'
export {
  defineSandbox,
  defineService,
  type RunContext,
  type Service,
  type ServiceContext,
} from './experiment/service.ts'
export {
  type Attack,
  type Check,
  defineTask,
  type Evidence,
  type Files,
  type SetupContext,
  type Task,
} from './experiment/task.ts'
export { trials } from './vitest/plugin.ts'
