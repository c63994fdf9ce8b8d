import type { ExpectedCall } from './expected.ts'
import { fingerprinted, fingerprintOf } from './fingerprint.ts'
import type { Script } from './script.ts'
import type { Task, TaskInput } from './task.ts'

const noSetup = fingerprinted(() => ({}), 'no set-up')

const NO_CHECKS = 'no checks'
const noChecks = fingerprinted(() => ({}), NO_CHECKS)

/** False for a task whose checks all need no code. */
export function hasOwnChecks({ successCheck }: Task): boolean {
  return fingerprintOf(successCheck)?.data !== NO_CHECKS
}

/** A task with all that it may leave out filled in. One that is complete is given back as it is. */
export function completeTask(input: TaskInput): Task {
  const { tier = 1, setup = noSetup, prompt, successCheck = noChecks, calls, script } = input
  const hasOwnScript = script !== undefined && !isPlayerOfCalls(script)
  const isComplete = input.tier !== undefined && input.setup && input.successCheck && typeof prompt !== 'string'
  if (isComplete && (hasOwnScript || !calls)) return input as Task
  return {
    ...{ ...input, tier, setup, successCheck },
    prompt: typeof prompt === 'string' ? fingerprinted(() => prompt, prompt) : prompt,
    ...(calls && !hasOwnScript && { script: playerOf(calls), playsCalls: true }),
  }
}

function isPlayerOfCalls(script: object): boolean {
  return Object(fingerprintOf(script)?.data).plays !== undefined
}

/** It is given the calls alone, and never what they return or the answer. */
function playerOf(calls: ExpectedCall[]): Script {
  const plays = Array.isArray(calls)
    ? calls.map((call) => ({ tool: call?.tool, input: call?.input, server: call?.server }))
    : []
  const play: Script = async ({ agent }) => {
    for (const { tool, input, server } of plays) await agent.call(tool, input, { server })
  }
  return fingerprinted(play, { plays })
}

/** Declares a task. The types of `given`, `hidden` and `state` flow from `setup`, and `observed` from `observe`. */
export function defineTask<Given = never, Hidden = never, Observed = never, State = never>(
  task: TaskInput<Given, Hidden, Observed, State>,
): Task {
  // An experiment holds tasks of many types. Each only ever gets back the values that its own setup made.
  return completeTask(task as unknown as TaskInput)
}
