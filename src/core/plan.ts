import type { Environment } from '../system/process/environment.ts'
import type { Agent, BuiltIn, ToolSearchMode } from './agent.ts'
import type { Arm } from './experiment.ts'
import type { RecordedTrial, Recording } from './recording.ts'
import type { Origin, ResolvedExperiment } from './resolved.ts'
import type { PlayedScript, Script } from './script.ts'
import type { Server } from './server.ts'
import type { RunRequest, Settings } from './settings.ts'
import type { ReadSkill } from './skill.ts'
import type { Task } from './task.ts'

/** An arm, with the run's settings applied. */
export interface PlannedArm extends Pick<Arm, 'tap' | 'variant' | 'systemPrompt' | 'shell'> {
  name: string
  agent: Agent
  servers: Record<string, Server>
  skills?: ReadSkill[]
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

/** Arms under their settings: all that it takes to start servers and agents, with or without trials. */
export interface Stage {
  experiment: ResolvedExperiment
  /** The project's root. */
  root: string
  /** The folder that the experiment's relative paths start from. */
  dir: string
  env: Environment
  request: RunRequest
  settings: Settings
  arms: PlannedArm[]
}

/** `vitest-trials run`, or Vitest with a config. It decides which commands the user is told to repeat. */
export type Starter = 'run' | 'vitest'

/** All that follows from a definition and the settings, before anything is started. */
export interface Plan extends Stage, Origin {
  startedBy: Starter
  trials: PlannedTrial[]
  runDir: string
  /** What a replay plays. */
  recording?: Recording
}
