import type { AgentName } from './agent.ts'
import type { Defaults } from './defaults.ts'

/** Stands for the run's model when each arm names its own. No model can be called this. */
export const ARMS_OWN = "each arm's own"

/** What a user or a program asks of a run. Each field is the `TRIALS_*` setting of its name. */
export interface RunRequest extends Defaults {
  run?: string
  out?: string
  /** Names or globs. */
  arms?: string[]
  tasks?: string[]
  tiers?: string[]
  shard?: { index: number; count: number }
  overlap?: string
  /** The path of a recording to play again. */
  replay?: string
  /** Goes on with a run though its source files were edited. */
  resume?: 'edited'
  /** Uses the models that the arms name. */
  live?: boolean
  agent?: AgentName
  /** These take the place of the experiment's `judge`. */
  judgeAgent?: AgentName
  judgeModel?: string
  /** These take the place of every server's own. */
  startTimeoutS?: number
  callTimeoutS?: number
  lifetime?: 'run' | 'trial'
  /** For the experiment's own `choices`. */
  choices?: Record<string, string>
}

type Filled = Exclude<keyof Defaults, 'timeoutS' | 'failOn'> | 'run' | 'arms' | 'tasks' | 'shard' | 'agent' | 'choices'

/** A request, with the experiment's defaults and ours filled in and its globs matched. */
export interface Settings extends Omit<RunRequest, Filled | 'tiers' | 'live'>, Required<Pick<RunRequest, Filled>> {
  tiers: number[]
  /** The tasks that get one trial, where others get `n`. */
  playedOnce: string[]
  /** Whether `concurrency` is only the most, and a trial starts when there is room for it. */
  isPaced: boolean
}
