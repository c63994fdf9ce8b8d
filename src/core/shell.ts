import type { JsonObject } from '../system/text/json.ts'
import { BUILT_INS } from './agent.ts'
import type { Expected, ExpectedCall } from './expected.ts'

/** A confined shell, which the agent gets as one tool: `shell`, with the argument `command`. */
export interface Shell {
  /** The programs that the model is told of. Each is a name on the PATH, or a path from the experiment's file. */
  commands: string[]
  /** All the variables that commands get, beside PATH, HOME, TMPDIR and the locale. */
  env?: Record<string, string | undefined>
  /** All that commands can reach on the network: `api.example.com`, for ports 443 and 80, or `127.0.0.1:8080`. */
  hosts?: string[]
  /** Files and folders, from the experiment's file. Each trial gets its own copy, in the folder where commands start. */
  data?: string[]
  /** You accept that trials change what is really behind the `hosts`. */
  writes?: 'allow'
}

/** A command that a script runs in an arm's shell. */
export interface ExpectedCommand {
  run: string
  /** Its output holds this text; or is JSON, with at least these fields. */
  returns?: string | JsonObject
}

/** The name of the tool, and of the server that stands for an arm's shell. */
export const SHELL = 'shell'

const asCall = ({ run, ...rest }: ExpectedCommand): ExpectedCall => ({
  ...rest,
  server: SHELL,
  tool: SHELL,
  input: { command: run },
})

/** The calls that a script makes of a task: its `commands` where there is a shell, and else its `calls`. */
export function playedOf(
  { calls, commands }: Pick<Expected, 'calls'> & { commands?: ExpectedCommand[] },
  hasShell: boolean,
): ExpectedCall[] {
  return commands && (hasShell || !calls) ? commands.map(asCall) : (calls ?? [])
}

/** A task's `before` or `after`, with each command as a call. A list without one is given back as it is. */
export function asSteps(steps: (ExpectedCall | ExpectedCommand)[] | undefined): ExpectedCall[] | undefined {
  const isCommand = (step: unknown): step is ExpectedCommand => typeof Object(step).run === 'string'
  if (!Array.isArray(steps) || !steps.some(isCommand)) return steps as ExpectedCall[] | undefined
  return steps.map((step) => (isCommand(step) ? asCall(step) : step))
}

/** Without the checks on which tools were called. A shell could never pass `calls`, nor fail `never`. */
export function onOutcome<T extends Expected>(task: T): T {
  const never = task.never?.filter((tool) => BUILT_INS.some((name) => name === tool))
  return { ...task, calls: undefined, anyOrder: undefined, never }
}
