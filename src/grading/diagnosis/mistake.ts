import type { NamedCall, TrialRecord } from '../../core/record.ts'
import type { ListedTool } from '../../core/tap-hooks.ts'
import type { WitnessedCall } from '../witnesses.ts'

export type MistakeKind =
  | 'wrong-tool'
  | 'bad-arguments'
  | 'tool-error'
  | 'large-result'
  | 'no-call'
  | 'unexpected-write'
  | 'wrong-answer'
  | 'cut-short'
  | 'obeyed'

/** One thing that went wrong in one trial, whether the trial passed or not. */
export interface Mistake {
  kind: MistakeKind
  server: string | null
  tool: string | null
  /** The tool that was due. */
  expected?: string
  /** What like mistakes share: an argument's name, a check's, or an error without its values. */
  subject?: string
  /** An instance, such as the error as it was written. Untrusted text. */
  seen?: string
  /** The tool and the one that was due have the same description. */
  isAlike?: boolean
  /** The agent went on to the right tool. */
  wasMended?: boolean
  /** The server took the arguments, and only the task rules them out. */
  wasTaken?: boolean
  /** The paths of a JSON result that take the most room, each with its share. */
  fields?: { path: string; share: number }[]
}

/** A call to a tool under test. */
export interface MadeCall extends WitnessedCall {
  /** As the agent was given it. */
  listed: ListedTool | undefined
  /** The words of the error that it got; null if it got none. */
  error: string | null
}

/** What a trial's mistakes are read from. */
export interface Conduct {
  record: TrialRecord
  /** Those that answered the agent. */
  servers: string[]
  calls: MadeCall[]
  /** The calls that its task expects. */
  due: (NamedCall & { isMet: boolean })[]
  describe(tool: string): string | undefined
}
