import type { AgentName } from './agent.ts'
import type { Defaults } from './experiment.ts'

export interface Settings extends Required<Omit<Defaults, 'timeoutS'>> {
  run: string
  out: string | null
  arms: string[]
  tasks: string[]
  tiers: number[]
  shard: { index: number; count: number }
  overlap: string | null
  /** Null leaves it to the arm: a baseline gets less time. */
  timeoutS: number | null
  /** These take the place of every server's own. Null leaves it to each. */
  startTimeoutS: number | null
  callTimeoutS: number | null
  agent: AgentName
  /** These take the place of the experiment's `judge`. */
  judge: { agent?: AgentName; model?: string }
  /** The path of a recording to play again. */
  replay: string | null
  /** Takes the place of every `http()` server's own. Null leaves it to each. */
  lifetime: 'trial' | null
  choices: Record<string, string>
}
