import type { JsonObject } from '../system/text/json.ts'
import type { ModelRequest, ModelTool, ReceivedResult } from './model-request.ts'

/** The model's side of the exchange. */
export interface ModelSide {
  /** The latest request. */
  request(): ModelRequest
  /** Replies with a tool call, and waits for the request that brings its result. */
  send(name: string, input: JsonObject): Promise<ReceivedResult>
  /** Replies with words alone, and waits for a request that brings more of the user's. There may be none. */
  say(text: string): Promise<void>
}

/** How a model comes by its tools and calls them. Names are those that the model sees. */
export interface Toolbox {
  /** The tools that it was told of, if only by name. */
  known(): string[]
  /** Undefined until the model has been shown the tool's definition. */
  loaded(name: string): ModelTool | undefined
  /** Loads the tool first, if it is deferred. */
  send(name: string, input: JsonObject): Promise<ReceivedResult>
  /** The tools that a search by keyword loads. */
  search(query: string): Promise<string[]>
  /** Learns of tools that the servers have added, where the model is not told of them. */
  refresh?(): Promise<void>
  /** Looks up the servers' tools whose definitions the first request leaves out. */
  lookUpAll?(): Promise<ModelTool[]>
}
