import type { JsonObject } from '../text/json.ts'

// What an agent did, in terms that no vendor owns. Times are milliseconds since the agent was spawned.

export interface CallResult {
  atMs: number | null
  isError: boolean
  /** What the model received, which for a large result is only a preview. */
  text: string
  /** The tools that a tool search loaded, by full name. */
  surfaced: string[]
  /** The call failed on its way to or from the server, rather than in the tool. */
  failedInTransit: boolean
  /** The agent's own process turned the call down, so that no server saw it. */
  refused: boolean
}

export interface Call {
  kind: 'call'
  id: string
  /** The name as the model wrote it, such as `mcp__shop__get_order`. */
  name: string
  /** The name without its server prefix. */
  tool: string
  source: 'server' | 'search' | 'built-in'
  input: JsonObject
  /** Which model reply made the call, from 1. */
  turn: number
  atMs: number | null
  /** An earlier call was still open, so this one may have queued behind it. */
  overlapped: boolean
  result: CallResult | null
}

export interface Message {
  kind: 'message'
  text: string
  turn: number
  atMs: number | null
}

export interface Usage {
  inputTokens: number
  outputTokens: number
  cachedInputTokens: number
  cacheCreationInputTokens: number
}

export interface Start {
  atMs: number | null
  version: string | null
  tools: string[]
  servers: { name: string; status: string }[]
}

export interface End {
  atMs: number | null
  /** `limit`: the agent was stopped by its own budget. `error`: the model's API or the agent's process failed. */
  outcome: 'finished' | 'limit' | 'error'
  text: string
  usage: Usage | null
  costUsd: number | null
  models: string[]
}

export interface Transcript {
  start: Start | null
  steps: (Call | Message)[]
  end: End | null
  turns: number
  /** The most input that one model reply read, in tokens. */
  contextPeak: number | null
  /** Why the agent was retrying the model's API when its stream last spoke, if it was. */
  retrying: string | null
  /** Lines that were not events, such as a torn last line. */
  unreadableLines: number
}

export function callsOf(transcript: Transcript): Call[] {
  return transcript.steps.filter((step) => step.kind === 'call')
}

export function messagesOf(transcript: Transcript): string[] {
  return transcript.steps.flatMap((step) => (step.kind === 'message' ? [step.text] : []))
}
