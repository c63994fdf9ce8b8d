import type { Awaitable } from '../system/process/awaitable.ts'
import type { JsonObject } from '../system/text/json.ts'

/** A request of the agent to one of its servers, such as `tools/call` with `{ name, arguments }`. */
interface HookedRequest {
  server: string
  method: string
  params: JsonObject
}

/** A tool as its server lists it. */
export type ListedTool = JsonObject & { name: string; description?: string }

/**
 * Functions that change what passes between the agent and an arm's servers, in the gates and in every trial. One that
 * returns nothing changes nothing. The time that they take is left out of a call's latency.
 */
export interface TapHooks {
  /** Return `params` to change the request, or a `result` to answer it in the server's place. */
  request?(request: HookedRequest): Awaitable<{ params: JsonObject } | { result: JsonObject } | undefined>
  /** Return the result that the agent is to get. It is not called for an error of the protocol. */
  response?(response: HookedRequest & { result: JsonObject }): Awaitable<JsonObject | undefined>
  /** Return the tools that the agent is to be offered. It is called for each page of the server's list. */
  catalog?(catalog: { server: string; tools: ListedTool[] }): Awaitable<ListedTool[] | undefined>
}
