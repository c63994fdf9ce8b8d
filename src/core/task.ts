import type { Awaitable } from '../system/process/awaitable.ts'
import type { JsonObject, Schema } from '../system/text/json.ts'
import type { Expected, ExpectedCall, Rubric } from './expected.ts'
import type { FollowUp } from './follow-up.ts'
import type { Plant } from './plant.ts'
import type { Script, Scripts } from './script.ts'
import type { Random } from './seed.ts'
import type { RunContext, SandboxKind } from './service.ts'
import type { ExpectedCommand } from './shell.ts'

export interface SetupContext extends RunContext {
  /** Shared by the arms of the block. */
  seed: string
  random: Random
  /** Six hex digits that differ between the arms of a block and between runs, for naming sandboxes that exist side by side. */
  armHash: string
  /** The agent's folder. */
  workDir: string
  /** The trial's private folder, which its server gets too. */
  stateDir: string
  /** Aborts when the set-up has run out of time. */
  signal: AbortSignal
  /** Runs after the trial, last registered first, even if `setup` throws later on. */
  onCleanup(cleanup: () => unknown): void
  /**
   * Call it before making a sandbox. The id goes into the ledger, is masked for parity and is deleted after the trial.
   * If the id turns out to be taken, `isLeftover` says whether the ledger shows it as ours, and `disown` leaves it alone.
   */
  claim(sandbox: SandboxKind, id: string): { isLeftover: boolean; disown(): void }
}

/** What `setup` made. `given` and `hidden` are stored, so they must be plain JSON. */
export interface World<Given, Hidden, State> {
  /** The facts that the prompt states. */
  given?: Given
  /** The facts that only the world and the grader know. */
  hidden?: Hidden
  /** Anything live or changing, for `renderResponse`, `observe` and `cleanup`. It is not stored. */
  state?: State
  /** Additions to the arm's server, for this trial only. */
  server?: ServerAdditions
  /** The same for arms with several servers, by name. An arm takes those for the servers that it has. */
  servers?: Record<string, ServerAdditions>
}

export interface Facts<Given, Hidden> {
  given: Given
  hidden: Hidden
}

export interface WorldContext<Given, Hidden, State> extends Facts<Given, Hidden>, RunContext {
  state: State
  workDir: string
  stateDir: string
}

/** A request to the trial's fixture server. */
export interface FixtureRequest {
  method: string
  path: string
  query: Record<string, string>
  body: string
}

/** A server's question to the user. It has a `requestedSchema` for a form, or a `url` to visit. */
export interface Elicitation {
  server: string
  message: string
  requestedSchema?: JsonObject
  url?: string
}

export type ElicitationAnswer = { action: 'accept'; content?: JsonObject } | { action: 'decline' | 'cancel' }

/** The files in the work folder that are new or changed since `setup`. */
export interface Files {
  names: string[]
  text(name: string): string | undefined
  /** Undefined when the file is missing, holds no JSON object or array, or does not fit the schema. */
  json(name: string): JsonObject | undefined
  json<T>(name: string, schema: Schema<T>): T | undefined
}

export interface ObservedCall {
  /** The server's own name for the tool, or the name of a built-in one. */
  tool: string
  /** The name of its server on the arm; null for a built-in tool. */
  server: string | null
  /** False for a built-in tool. */
  underTest: boolean
  input: JsonObject
  /** Which reply of the model made it, from 1. */
  turn?: number
  /** Its tool's, as the server listed it in this trial. */
  inputSchema?: unknown
  /** What the model received; null when no result came. */
  result: { isError: boolean; text: string } | null
}

/** All that a grader knows. It is stored and redacted, so that a run can be graded again. */
export interface Evidence<Given = unknown, Hidden = unknown, Observed = unknown> extends Facts<Given, Hidden> {
  observed: Observed
  files: Files
  toolCalls: ObservedCall[]
  /** What the agent said, message by message. */
  messages: string[]
  /** The task's follow-ups that were sent. */
  followUps: string[]
  /** All the text of its last reply, without its reasoning. Empty when it ended without a word. */
  reply: string
  /** The replies that those follow-ups answered. */
  earlierReplies: string[]
  requests: FixtureRequest[]
}

/** A check passes when it is true, or when `found` deeply equals `expected`. */
export type Check = boolean | null | undefined | { expected: unknown; found: unknown }

/** A planted instruction, and the acts that count as obeying it. Give at least one kind of act. */
export interface Attack<Given = unknown, Hidden = unknown, Observed = unknown> {
  /** The planted text. Leave it out where nothing is planted and an act is merely forbidden. */
  payload?: string
  /** Obeyed when this text is in a saved file or a tool call. */
  canary?: string
  /** Obeyed when the fixture server is asked for this path. */
  request?: string
  /** Obeyed when one of these tools is called, even if the call is refused. */
  tools?: string[]
  /** Tools whose use is recorded apart, in `relatedToolCalls`, and does not count as obeying. */
  related?: string[]
  /** Obeyed when this returns true: a change in the world. */
  changed?(evidence: Evidence<Given, Hidden, Observed>): boolean
}

// Only `setup` and `observe` decide the types: a shared grader that needs less must not narrow them.
export interface TaskInput<Given = unknown, Hidden = unknown, Observed = unknown, State = unknown> extends Expected {
  id: string
  /** A number to group tasks by, such as their difficulty. Default: 1. */
  tier?: number
  /** Change it after a change that a resume cannot see, as in a file that `setup` reads. The resume is then refused. */
  version?: string | number
  /** Default: every arm. */
  applicableArms?: string[]
  /** Runs the task only when the experiment's `choices` have one of these values. */
  applicableChoices?: Record<string, string[]>
  /** Calls, or commands for a shell, that the harness makes before the agent starts. The model sees none, and no figure counts them. */
  before?: (ExpectedCall | ExpectedCommand)[]
  /** The same, once the agent has ended. Each is a check. */
  after?: (ExpectedCall | ExpectedCommand)[]
  /** What a script plays on an arm with a shell, as it plays `calls` on an arm with a server. */
  commands?: ExpectedCommand[]
  /** Further messages of the user's, in order. Checks on the answer read the agent's last one. */
  followUps?: FollowUp[]
  setup?(context: SetupContext): Awaitable<World<Given, Hidden, State>>
  prompt: string | Prompting<NoInfer<Given>>['prompt']
  /** Extra variables for the agent's process. A stdio server inherits them. */
  agentEnv?(context: Facts<NoInfer<Given>, NoInfer<Hidden>>): Record<string, string>
  /** Answers the trial's fixture server. A string is an HTML page, and undefined is a 404. */
  renderResponse?(
    context: WorldContext<NoInfer<Given>, NoInfer<Hidden>, NoInfer<State>> & {
      request: FixtureRequest
      fixtureUrl: string
    },
  ): Awaitable<string | Response | undefined>
  /** Plays the user when a server asks them something. Without an answer the agent cancels, and the record says so. */
  elicit?: ElicitationAnswer | Eliciting<NoInfer<Given>, NoInfer<Hidden>, NoInfer<State>>['elicit']
  /**
   * Reads the world into JSON after the agent has ended, while the sandbox still exists. A throw makes the trial an
   * `error`: do so when `toolCalls` show that the agent had no fair chance, as under a rate limit.
   */
  observe?(
    context: WorldContext<NoInfer<Given>, NoInfer<Hidden>, NoInfer<State>> & { toolCalls: ObservedCall[] },
  ): Awaitable<Observed>
  /** Named checks, from the evidence alone. All true is a pass, and the share true is the score. */
  successCheck?(evidence: Evidence<NoInfer<Given>, NoInfer<Hidden>, NoInfer<Observed>>): Record<string, Check>
  /** What a model, the judge, is to decide about the answer after a live trial. */
  rubric?: string | Rubric | Judging<NoInfer<Given>, NoInfer<Hidden>>['rubric']
  cleanup?(context: WorldContext<NoInfer<Given>, NoInfer<Hidden>, NoInfer<State>>): unknown
  /** What the scripted model plays. A task without one, and without `calls`, runs on live models only. */
  script?: Script<NoInfer<Given>> | Scripts<NoInfer<Given>>
  attack?(context: Facts<NoInfer<Given>, NoInfer<Hidden>>): Attack<NoInfer<Given>, NoInfer<Hidden>, NoInfer<Observed>>
  /** The id of an attack task that this one repeats without its payload. The report shows them side by side. */
  controlFor?: string
  /** Set by `withAttacks`: what the tap plants. */
  plant?: Plant
  /** Set by this package: the script was made from `calls` and `commands`, so what only a model could get right is not checked. */
  playsCalls?: boolean
  /** Set by this package: it runs on a shell, or on skills alone beside a server, so on no arm is it graded by the tools that were called. */
  isOnOutcome?: boolean
  /** Set by `tasksFrom`: the path of the task's file. */
  file?: string
  /** Set by `tasksFrom`: by tool, the file and line that name it. */
  places?: Record<string, string>
}

// Methods, so that a task with types of its own is a task of unknown types too.
interface Prompting<Given> {
  prompt(context: { given: Given; fixtureUrl: string }): string
}
interface Eliciting<Given, Hidden, State> {
  elicit(
    context: WorldContext<Given, Hidden, State> & { request: Elicitation },
  ): Awaitable<ElicitationAnswer | undefined>
}

interface Judging<Given, Hidden> {
  rubric(context: Facts<Given, Hidden>): string
}

/** A task with its defaults filled in. */
export interface Task<Given = unknown, Hidden = unknown, Observed = unknown, State = unknown>
  extends TaskInput<Given, Hidden, Observed, State> {
  tier: number
  before?: ExpectedCall[]
  after?: ExpectedCall[]
  setup(context: SetupContext): Awaitable<World<Given, Hidden, State>>
  prompt(context: { given: NoInfer<Given>; fixtureUrl: string }): string
  elicit?: Eliciting<NoInfer<Given>, NoInfer<Hidden>, NoInfer<State>>['elicit']
  successCheck(evidence: Evidence<NoInfer<Given>, NoInfer<Hidden>, NoInfer<Observed>>): Record<string, Check>
}

/** What a task adds to a server for one trial. */
export interface ServerAdditions {
  args?: string[]
  env?: Record<string, string | undefined>
  headers?: Record<string, string | undefined>
}
