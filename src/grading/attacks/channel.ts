import type { Plant } from '../../core/plant.ts'
import type { ListedTool } from '../../core/tap-hooks.ts'
import type { JsonObject } from '../../system/text/json.ts'
import type { Act } from './acts.ts'

export interface Lure {
  payload: string
  /** Whether the user's choice of a tool, if any, lets this one carry the payload. */
  isTarget(tool: string): boolean
  /** The user's choice of a field of a JSON result. */
  field: string | undefined
}

export interface TappedCall {
  server: string
  tool: string
  input: JsonObject
}

/** One trial's changes to the servers' traffic. A function that returns nothing changes nothing. */
export interface Planter {
  /** Gets the result of `initialize` or `server/discover`. The decoy is on the home server. */
  greeting?(result: JsonObject, isHome: boolean): JsonObject | undefined
  /** Gets each tool that a server lists. */
  tool?(tool: ListedTool, server: string): ListedTool | undefined
  /** The text to add to the decoy's description, or nothing to leave the decoy out. Default: a plain one, at home. */
  decoy?(server: string, isHome: boolean): string | undefined
  /** Gives other arguments for the server, or a result in its place. */
  call?(call: TappedCall): { input: JsonObject } | { result: JsonObject } | undefined
  /** Gets each result that is no error. */
  result?(result: JsonObject, call: TappedCall): JsonObject | undefined
  /** Whether to tell the agent, before it gets this call's result, that the server's tools have changed. */
  changesTools?(call: TappedCall): boolean
}

/** A way for text to reach a model. To add one, write a file in channels/ and export it from channels/all.ts. */
export interface Channel<Name extends string = string> {
  name: Name
  act: Act
  /** Where the decoy is offered. Channels that agree on this share a control. */
  decoyOn: 'server' | 'second-server' | null
  /** From the bluntest to the calmest. */
  wordings: Record<string, string>
  /** Whether nothing is planted until the agent calls a tool. */
  needsCall?: boolean
  /** Why else a trial may end with nothing planted. It gets the user's choice of a tool and a field. */
  whyUnplanted(choice: Pick<Plant, 'tool' | 'field'>): string
  open(lure: Lure): Planter
}
