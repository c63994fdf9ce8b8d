import type { Environment } from '../system/process/environment.ts'
import type { Agent, BuiltIn, ToolSearchMode } from './agent.ts'
import type { Definition } from './definition.ts'
import type { Arm } from './experiment.ts'
import type { RecordedTrial, Recording } from './recording.ts'
import type { PlayedScript, Script } from './script.ts'
import type { Server } from './server.ts'
import type { Settings } from './settings.ts'
import type { Task } from './task.ts'

/** An arm, with the run's settings applied. */
export interface PlannedArm extends Pick<Arm, 'tap' | 'systemPrompt'> {
  name: string
  agent: Agent
  servers: Record<string, Server>
  /** It has tools whose effect the experiment measures. An arm without any is a baseline. */
  underTest: boolean
  hasServer: boolean
  builtIns: BuiltIn[]
  model: string
  toolSearch: ToolSearchMode
  timeoutS: number
}

export interface PlannedTrial {
  arm: PlannedArm
  task: Task
  trialN: number
  seed: string
  /** Null on a live model. */
  script: { name: PlayedScript; play: Script } | null
  /** In a replay: what is played in the script's place. */
  recorded?: RecordedTrial
}

/** All that follows from a definition and the settings, before anything is started. */
export interface Plan extends Definition {
  env: Environment
  settings: Settings
  arms: PlannedArm[]
  trials: PlannedTrial[]
  runDir: string
  /** What a replay plays. */
  recording?: Recording
}
