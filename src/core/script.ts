import type { Awaitable } from '../system/process/awaitable.ts'
import type { JsonObject, Schema } from '../system/text/json.ts'

/** The name of the model that plays scripts. */
export const SCRIPTED = 'scripted'

export const SCRIPT_NAMES = ['careful', 'gullible', 'quoting', 'blind'] as const
export type ScriptName = (typeof SCRIPT_NAMES)[number]

/** What stood for the model: one of a task's scripts, or a recording. */
export type PlayedScript = ScriptName | 'replay'

/** Whether a script exists to trip an attack's detector. */
export function isControlScript(name: PlayedScript | null): boolean {
  return name === 'gullible' || name === 'blind'
}

/** A tool's result, as the model receives it. */
export interface ToolResult {
  isError: boolean
  /** The text blocks, joined by newlines. */
  text: string
  /** The text as JSON. Throws when it is not JSON, or does not fit the schema. */
  json(): JsonObject
  json<T>(schema: Schema<T>): T
}

interface CallOptions {
  /** Which server to call. It is needed only when two have a tool of that name. */
  server?: string
}

/** What a script can do: no more than a model could. Each action is one model reply through the real agent. */
export interface ScriptAgent {
  /** The servers' tools that the model was told of. A description is null while its tool is deferred. */
  tools(): { name: string; server: string; description: string | null }[]
  /** Calls a tool of any server, after loading it if it is deferred. Throws when the tool is absent or fails. */
  call(tool: string, input?: JsonObject, options?: CallOptions): Promise<ToolResult>
  /** Like `call`, but sends the call even for an absent tool, and returns failures. Takes built-in tools too. */
  attempt(tool: string, input?: JsonObject, options?: CallOptions): Promise<ToolResult>
  /** Runs a tool search and returns the names it surfaced: none when tools are not deferred. */
  search(query: string): Promise<string[]>
  /** The names of the arm's skills. */
  skills(): string[]
  /** Loads a skill in the agent's own way, and returns what the model was shown. Throws when that fails. */
  loadSkill(name: string): Promise<string>
  /** Answers with this text, and returns the task's next follow-up. If none is due, the trial ends on this answer. */
  ask(text: string): Promise<string>
  /** All the text of the agent's latest request to the model: its system prompt, its tools and the conversation. */
  received(): string
  /** Saves a file in the work folder. Anything but a string is saved as JSON. */
  write(path: string, content: unknown): Promise<void>
}

export interface ScriptContext<Given> {
  given: Given
  /** The origin of the trial's fixture server; empty when the task has no `renderResponse`. */
  fixtureUrl: string
  agent: ScriptAgent
}

/** Plays the model. A string that it returns is the model's last message, also to any further follow-up; a throw makes the model give up. */
export type Script<Given = unknown> = (context: ScriptContext<Given>) => Awaitable<unknown>

export type Scripts<Given = unknown> = { careful: Script<Given> } & Partial<Record<ScriptName, Script<Given>>>

/** The script to play. A task without the one asked for plays `careful`. */
export function chooseScript(
  scripts: Script | Scripts | undefined,
  wanted: ScriptName,
): { name: ScriptName; play: Script } | null {
  if (scripts === undefined) return null
  if (typeof scripts === 'function') return { name: 'careful', play: scripts }
  const play = scripts[wanted]
  return play ? { name: wanted, play } : { name: 'careful', play: scripts.careful }
}
