import type { Agent, AgentContext } from '../core/agent.ts'
import type { Peer } from './peers.ts'

/** An agent that comes with the package. */
export interface BundledAgent extends Agent {
  /** Variables that look like its own, to plant in the parent's environment. No server may get them. */
  canaries: string[]
  /** For `doctor`: the optional packages that it runs on. */
  peers?: Peer[]
  /** For `doctor`. Each check gives what it found, or throws with the fix. */
  checkups?(
    context: Pick<AgentContext, 'env' | 'root' | 'homeDir'> & { isLive: boolean; execute: Execute },
  ): Record<string, () => Promise<string>>
}

/** Runs a program with a trial's environment and `env`. It gives the output, and throws when the program fails. */
export type Execute = (command: string, args: string[], env: Record<string, string>) => Promise<string>
