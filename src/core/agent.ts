import type { Awaitable } from '../system/process/awaitable.ts'
import type { Environment } from '../system/process/environment.ts'
import type { Exit } from '../system/process/exit.ts'
import type { Guarded } from '../system/process/guard.ts'
import type { JsonObject } from '../system/text/json.ts'
import type { Endpoint, TimeLimits } from './endpoint.ts'
import type { AgentEvent } from './events.ts'
import type { ModelRequest } from './model-request.ts'
import type { Skill } from './skill.ts'
import type { ListedTool } from './tap-hooks.ts'
import type { ModelSide, Toolbox } from './toolbox.ts'

/** A server as the agent must reach it. The tap stands behind the command or the address. */
export type AgentServer = Endpoint & {
  name: string
  /** Its tools as the gates saw them, and none in the gates. The tap hides the others, so offer all that it lists. */
  tools: string[]
}

export interface Program {
  command: string
  args?: string[]
  env?: Record<string, string>
  /** Written to its standard input, which is then closed. */
  input?: string | AsyncIterable<string>
  /** Whether a line of its output is to be neither stored nor passed on, such as a piece of a reply that is still coming. */
  isNoise?(value: JsonObject): boolean
}

/** A program that an agent has started. Iterate it for each JSON object that it prints on a line. */
export interface AgentProcess extends AsyncIterable<{ value: JsonObject; atMs: number }> {
  exited: Promise<Exit>
}

export type LaunchedProcess = Pick<Guarded, 'exited' | 'write' | 'end' | 'stop'>

/** What an agent is given for one trial. */
export interface AgentContext {
  prompt: string
  /**
   * There for a task with follow-ups. Call it each time the model has answered, once that reply's events are yielded. It
   * gives the user's next message, or undefined when the trial is to end.
   */
  nextMessage?(): string | undefined
  /** The arm's text, to add to the agent's own system prompt. */
  systemPrompt: string | null
  /** For the judge: a JSON Schema of its reply. Pass it on if the model's provider takes one. The prompt asks for it too. */
  replySchema?: JsonObject
  servers: AgentServer[]
  builtIns: BuiltIn[]
  /** Tell the model each one's name and description, and let it read the files in `dir`. */
  skills: Skill[]
  /** True on an arm with a server: the model may read resources, and results that the agent saved to a file. */
  followsUp: boolean
  toolSearch: ToolSearchMode
  /** `scripted` is where to ask the scripted model, and with what key. It is null for a live model. */
  model: { name: string; scripted: { url: string; key: string } | null }
  /** The folder that the agent works in, and that its stdio servers start in. */
  workDir: string
  /** The HOME and the TMPDIR of its programs. Both start empty. */
  homeDir: string
  tempDir: string
  /** For files that hold secrets, such as a config of the servers. */
  privateDir: string
  /** The project's root. */
  root: string
  /** The user's environment. The agent's `secrets` are in it only for a live model. Pass it on to no program. */
  env: Environment
  /** The task's `agentEnv`. */
  taskEnv: Record<string, string>
  /**
   * Starts a program in the work folder. Its environment is PATH, the locale, proxy and certificate settings, `homeDir`
   * as HOME, `taskEnv` and `env`. It is stopped when the trial ends, however that happens, and its output is stored.
   */
  spawn(program: Program): AgentProcess
  /** Like `spawn`, for a program that the agent talks to, such as a stdio server. Its output is not stored. */
  launch(program: Pick<Program, 'command' | 'args' | 'env'>, onOutput: (chunk: Uint8Array) => void): LaunchedProcess
  /** The time now, as an event's `atMs`. */
  elapsedMs(): number
  /** Aborts when the agent must stop. */
  signal: AbortSignal
}

/** What the scripted model must know of an agent in order to play a script through it. */
export interface Scripting {
  /** The API that the agent asks its model through. */
  api: DialectName
  /** The call of its own tool that saves a file. */
  write?(path: string, content: string): { name: string; input: JsonObject }
  /** The call that loads a skill. */
  skill?(skill: Skill): { name: string; input: JsonObject }
  /** Its own call for one of a built-in tool, such as `Read`, where it has other names for them. */
  builtIn?(tool: string, input: JsonObject): { name: string; input: JsonObject } | undefined
  /** For a model that does not call tools as the requests list them. Undefined when this one does after all. */
  openToolbox?(modelSide: ModelSide): Promise<Toolbox | undefined>
  /** Whether the first request holds the servers' tools back. Default: whether it announces any for `search`. */
  defers?(request: ModelRequest): boolean
  search?: {
    tool: string
    byKeyword(query: string): JsonObject
    byName(name: string): JsonObject
    /** The deferred tools that a text for the model announces. */
    announcedIn(text: string): string[]
  }
  /** A tool's result, without what the agent adds to it. */
  unwrap?(text: string): string
  /** The agent's own tools that the toolbox calls as it needs them. A replay neither plays nor compares such calls. */
  toolboxTools?: string[]
  /** Text of the agent's own that changes from trial to trial, and the name that parity puts in its place. */
  masks?: [pattern: RegExp, name: string][]
  /** The context window that it assumes for its model, if this line of its output says. */
  contextWindowIn?(line: JsonObject): number | undefined
  /** Whether a block of its system prompt is bookkeeping that parity leaves out. */
  isBookkeeping?(text: string): boolean
}

/** A program or a loop that gives a model the tools of MCP servers. */
export interface Agent {
  name: string
  /** The live model that it was made with. It takes the place of `TRIALS_MODEL`, and of its arm's. */
  model?: string
  /** What it was made with that its code does not show. A resume is refused once they have changed. */
  settings?: JsonObject
  /** The variables that hold its model's credentials. They are redacted, and no server may get them. */
  secrets?: string[]
  /** What it can be asked for. An arm that asks for more is refused before the run. */
  supports?: {
    systemPrompt?: boolean
    toolSearch?: boolean
    /** It yields a `usage` event for each reply, so a budget can be kept. */
    budget?: boolean
    /** It can reach a server on the older HTTP+SSE transport. */
    sse?: boolean
    /** False if it never lists a server's tools again when they change. No attack on that channel is then paid for. */
    toolChanges?: boolean
    builtIns?: BuiltIn[]
    /** It goes on with the context's `nextMessage`, in the same conversation and with the same servers. */
    followUps?: boolean
    /** It gives the model the context's `skills`. With `'by shell'`, the model can read one only on an arm with a shell. */
    skills?: boolean | 'by shell'
  }
  /** What its MCP client declares, such as `{ roots: {} }`. Servers offer some tools only then. Default: nothing. */
  capabilities?: JsonObject
  /** Without this, the agent runs on live models only. */
  scripted?: Scripting
  /** The name under which the model sees a server's tool. It must end with the tool's. Default: `SERVER__TOOL`. */
  toolName?(server: string, tool: string): string
  /** The names of its own tools that the model may call on an arm. Default: the arm's `builtIns`. */
  ownTools?(arm: Pick<AgentContext, 'builtIns' | 'followsUp' | 'toolSearch' | 'skills'>): string[]
  /**
   * Why it leaves out a tool or can never call it, or with no tool, what it changes about the server. It ends a sentence
   * in a note of the gates, such as `it is meant for the server's widget`.
   */
  caveat?(subject: { server: string; tool?: ListedTool }): string | undefined
  /** The limits on servers that the user has set in the agent's own variables. */
  timeLimits?(env: Environment): Partial<TimeLimits>
  /** For a live run: the account that its model is billed to, such as `the key in MY_MODEL_KEY`. Throw if unclear. */
  payer?(context: Pick<AgentContext, 'env' | 'root'> & { model: string }): string
  /** For a live run: the user's variables that change what its model is asked. They are shown, and a resume must keep them. */
  modelSettings?(env: Environment): Record<string, string>
  /** Runs before anything is started. Throw, with the fix, if the agent cannot run, or not on the live `models`. */
  check?(context: Pick<AgentContext, 'env' | 'root'> & { models?: string[] }): Awaitable<{ version?: string }>
  /** Does one trial, and yields what happens: `start` first and `end` last. */
  run(context: AgentContext): AsyncIterable<AgentEvent>
}

/** The `api` agent with settings, as YAML can give it. */
export interface ApiAgentData {
  name: 'api'
  /** The most replies of the model in one trial. Default: 100. */
  maxSteps?: number
  /** The most tokens of one reply. Default: the provider's. */
  maxOutputTokens?: number
  /** Default: the provider's. */
  temperature?: number
  /** Sent with every request, to the APIs that take one. */
  seed?: number
}

/** Declares an agent. Give it to an arm as its `agent`. */
export function defineAgent(agent: Agent): Agent {
  return agent
}

export type ToolSearchMode = 'false' | 'true' | 'auto' | `auto:${number}` | 'unset'

/** The built-in tools that can be confined to the work folder. */
export const BUILT_INS = ['Read', 'Write', 'Edit', 'Glob', 'Grep'] as const

export type BuiltIn = (typeof BUILT_INS)[number]

export const DIALECT_NAMES = ['anthropic-messages', 'openai-responses', 'google-generate-content'] as const

export type DialectName = (typeof DIALECT_NAMES)[number]

/** The agents that come with the package. */
export const AGENT_NAMES = ['claude-code', 'codex', 'gemini', 'api'] as const
export type AgentName = (typeof AGENT_NAMES)[number]
