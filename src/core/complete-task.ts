import type { ExpectedCall } from './expected.ts'
import { madeFrom, originOf } from './made-from.ts'
import type { Script } from './script.ts'
import { asSteps, playedOf, SHELL } from './shell.ts'
import type { Task, TaskInput } from './task.ts'

const noSetup = madeFrom(undefined, () => ({}))
const noChecks = madeFrom(undefined, () => ({}))

/** False for a task whose checks all need no code. */
export function hasOwnChecks({ successCheck }: Task): boolean {
  return !originOf(successCheck)
}

/** A task with all that it may leave out filled in. One that is complete is given back as it is. */
export function completeTask(input: TaskInput): Task {
  const { tier = 1, setup = noSetup, prompt, successCheck = noChecks, calls, commands, script, elicit } = input
  const hasMoves = Boolean(calls ?? commands)
  const hasOwnScript = script !== undefined && !originOf(Object(script))
  const steps = { before: asSteps(input.before), after: asSteps(input.after) }
  const hasData =
    steps.before !== input.before ||
    steps.after !== input.after ||
    typeof prompt === 'string' ||
    typeof elicit === 'object' ||
    input.answer !== undefined
  const isComplete = input.tier !== undefined && input.setup && input.successCheck && !hasData
  if (isComplete && (hasOwnScript || !hasMoves)) return input as Task
  return {
    ...(input as Task),
    ...(steps.before && { before: steps.before }),
    ...(steps.after && { after: steps.after }),
    tier,
    setup,
    successCheck,
    prompt: promptOf(prompt, input),
    ...(typeof elicit === 'object' && { elicit: madeFrom(elicit, () => elicit) }),
    ...(hasMoves && !hasOwnScript && { script: playerOf(input), playsCalls: true }),
  }
}

const ASK_FOR_ANSWER = '\n\nEnd your reply with the answer alone, between <response> and </response>.'

/** The first would have a model answer where it ought to ask. */
const ASK_IN_TALK = '\n\nWhen you give the answer, end your reply with it alone, between <response> and </response>.'

/** A prompt or a follow-up as its task words it. */
export const withoutAsking = (prompt: string): string => prompt.replace(ASK_FOR_ANSWER, '').replace(ASK_IN_TALK, '')

/** A check of the whole answer is fair only if the model was told to mark one. */
export function withAsking(text: string, { answer, followUps }: Pick<TaskInput, 'answer' | 'followUps'>): string {
  if (answer === undefined || typeof text !== 'string' || text.includes('<response>')) return text
  return text + (followUps ? ASK_IN_TALK : ASK_FOR_ANSWER)
}

function promptOf(prompt: TaskInput['prompt'], task: TaskInput): Task['prompt'] {
  const finish = (text: string): string => withAsking(text, task)
  const written = typeof prompt === 'function' ? originOf(prompt)?.data : prompt
  if (typeof written === 'string') return madeFrom(finish(written), () => finish(written))
  return typeof prompt === 'function' && task.answer !== undefined
    ? (context) => finish(prompt(context))
    : (prompt as Task['prompt'])
}

/** What a script is given of a task's calls: never what they return. */
export function movesOf(calls: ExpectedCall[]): Pick<ExpectedCall, 'tool' | 'input' | 'server'>[] {
  return Array.isArray(calls)
    ? calls.map((call) => ({ tool: call?.tool, input: call?.input, server: call?.server }))
    : []
}

function playerOf({ calls, commands }: TaskInput): Script {
  return madeFrom<Script>(undefined, async ({ agent }) => {
    const hasShell = agent.tools().some(({ server }) => server === SHELL)
    const moves = movesOf(playedOf({ calls, commands }, hasShell))
    for (const skill of agent.skills()) await agent.loadSkill(skill)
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
