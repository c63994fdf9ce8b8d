import type { ExpectedCall } from './expected.ts'
import { madeFrom, originOf } from './made-from.ts'
import type { Script } from './script.ts'
import type { Task, TaskInput } from './task.ts'

const noSetup = madeFrom(undefined, () => ({}))
const noChecks = madeFrom(undefined, () => ({}))

/** False for a task whose checks all need no code. */
export function hasOwnChecks({ successCheck }: Task): boolean {
  return !originOf(successCheck)
}

/** A task with all that it may leave out filled in. One that is complete is given back as it is. */
export function completeTask(input: TaskInput): Task {
  const { tier = 1, setup = noSetup, prompt, successCheck = noChecks, calls, script, elicit } = input
  const hasOwnScript = script !== undefined && !originOf(Object(script))
  const hasData = typeof prompt === 'string' || typeof elicit === 'object'
  const isComplete = input.tier !== undefined && input.setup && input.successCheck && !hasData
  if (isComplete && (hasOwnScript || !calls)) return input as Task
  return {
    ...(input as Task),
    tier,
    setup,
    successCheck,
    prompt: typeof prompt === 'string' ? madeFrom(prompt, () => prompt) : prompt,
    ...(typeof elicit === 'object' && { elicit: madeFrom(elicit, () => elicit) }),
    ...(calls && !hasOwnScript && { script: playerOf(calls), playsCalls: true }),
  }
}

/** What a script is given of a task's calls: never what they return. */
export function movesOf(calls: ExpectedCall[]): Pick<ExpectedCall, 'tool' | 'input' | 'server'>[] {
  return Array.isArray(calls)
    ? calls.map((call) => ({ tool: call?.tool, input: call?.input, server: call?.server }))
    : []
}

function playerOf(calls: ExpectedCall[]): Script {
  const moves = movesOf(calls)
  return madeFrom<Script>(undefined, async ({ agent }) => {
    for (const { tool, input, server } of moves) await agent.call(tool, input, { server })
  })
}

/** Declares a task. The types of `given`, `hidden` and `state` flow from `setup`, and `observed` from `observe`. */
export function defineTask<Given = never, Hidden = never, Observed = never, State = never>(
  task: TaskInput<Given, Hidden, Observed, State>,
): Task {
  // An experiment holds tasks of many types. Each only ever gets back the values that its own setup made.
  return completeTask(task as unknown as TaskInput)
}
