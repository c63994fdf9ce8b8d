import type { JsonObject } from '../system/text/json.ts'

/** A tool of one of the arm's servers, by the server's own name for it; or, with a null server, one of the agent's. */
export interface ToolRef {
  server: string | null
  tool: string
  /** The name as the model saw or wrote it. Default: what the agent's `toolName` gives. */
  name?: string
}

/** The four kinds do not overlap: `inputTokens` leaves out what the cache served. */
export interface Usage {
  inputTokens: number
  outputTokens: number
  cachedInputTokens: number
  cacheCreationInputTokens: number
}

/** For `passesOn`: nothing is cut. */
export const WHOLE = Number.MAX_SAFE_INTEGER

/** The agent has connected to its servers, and has not yet asked the model. */
export interface StartEvent {
  type: 'start'
  version?: string
  /** Every tool that it loaded. */
  tools?: ToolRef[]
  /** The servers that it could not connect to. */
  unconnected?: string[]
  /**
   * How many characters of a server's instructions, and of a tool's description, it passes on to the model. From an
   * input schema whose JSON is longer than `schemas`, it may drop the descriptions.
   */
  passesOn?: { instructions: number; descriptions: number; schemas?: number }
}

/** A reply of the model begins. The messages and calls that follow are part of it. */
export interface ReplyEvent {
  type: 'reply'
  /** All the input that the model read for it, cached or not. */
  contextTokens?: number
}

/** The tokens of one reply, once they are known. The cap on a trial is enforced from these. */
export interface UsageEvent extends Usage {
  type: 'usage'
  /** As the provider names it in the reply. */
  model: string
  /** Whose price list applies, such as `anthropic` or `openai`. Without it the price is unknown. */
  provider?: string
  /** The origin of the API, where the user has set one. It may have other prices than the vendor's, or none. */
  endpoint?: string
  /** Those of the cache's writes that it keeps for an hour, which cost more. */
  hourCacheTokens?: number
  /** Left out, they are filled in from the price list. */
  costUsd?: number
  uncachedCostUsd?: number
  /** Filled in where the cost is unknown, and the caps went by the nearest list price. */
  assumedUsd?: number
}

export interface ModelMessageEvent {
  type: 'message'
  text: string
}

export interface CallEvent extends ToolRef {
  type: 'call'
  id: string
  input: JsonObject
  /** The model's code that made the call, where it calls tools from code. */
  script?: string
  /** The skill that it loads, for a tool that does that. */
  skill?: string
  /** For a search for tools. `names` are those that it asks for by name, and are none in a search by keyword. */
  search?: { query: string; names: string[] }
}

export interface ResultEvent {
  type: 'result'
  /** That of its call. */
  id: string
  /** What the model was shown, which may be less than the server sent. */
  text: string
  isError?: boolean
  /** The agent turned the call down itself, so that no server saw it. */
  refused?: boolean
  /** The tools that a search loaded. */
  surfaced?: ToolRef[]
}

/** The model's API failed, and the agent will ask again. */
export interface RetryEvent {
  type: 'retry'
  reason: string
  /** How long it waits first. That is kept out of the trial's time. */
  waitMs?: number
}

/** The agent was told to stop while it waited for the model's API. */
export interface SilenceEvent {
  type: 'silence'
  /** How long it had heard nothing. */
  forMs: number
}

/** The model's API refused this tool's schema, and the agent went on with none for it. */
export interface SchemaRefusedEvent extends ToolRef {
  type: 'schema-refused'
}

/** Whether the servers' tools were kept from the model until it searched for them. */
export interface DeferralEvent {
  type: 'deferral'
  deferred: boolean
}

/** The agent's program printed something that could not be read. */
export interface UnreadableEvent {
  type: 'unreadable'
}

export const ENDINGS = ['finished', 'budget', 'model-failed', 'api-failed'] as const

export interface EndEvent {
  type: 'end'
  /**
   * `budget`: it stopped at a limit of its own, as on steps. `model-failed`: the model refused, overflowed its context or ran out of
   * output. `api-failed`: the model's API could not be used.
   */
  outcome: (typeof ENDINGS)[number]
  /** What went wrong, if anything did. */
  text?: string
  /** With `model-failed`: the API turned a request down for its size, or for an image or a document in it. */
  rejected?: 'overflow' | 'media'
  /** Of the whole trial. Default: the sums of the `usage` events. */
  usage?: Usage
  costUsd?: number
  models?: string[]
  /** Why every further trial would fail too, with the fix. It stops the run. */
  fatal?: string
}

/**
 * What an agent did, in terms that no vendor owns. Leave out what the agent cannot report, and that figure is null.
 * `atMs` is that of the output that the event was read from. Without it, the event is stamped as it is yielded.
 */
export type AgentEvent = { atMs?: number } & (
  | StartEvent
  | ReplyEvent
  | UsageEvent
  | ModelMessageEvent
  | CallEvent
  | ResultEvent
  | RetryEvent
  | SilenceEvent
  | SchemaRefusedEvent
  | DeferralEvent
  | UnreadableEvent
  | EndEvent
)

/** The harness told the agent to stop. Results that follow are the harness's doing. */
export interface StopEvent {
  type: 'stop'
  /** Which cap the trial had reached, if that is why. */
  overCap?: string
  atMs?: number
}

/** The harness gave the agent one of the task's follow-ups. */
export interface FollowUpEvent {
  type: 'follow-up'
  text: string
  atMs?: number
}

/** A line of `<n>.events.jsonl`. */
export type StoredEvent = AgentEvent | StopEvent | FollowUpEvent
