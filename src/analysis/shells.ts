import type { StoredArm } from '../store/read/plan.ts'

// What cannot be compared where an arm has a shell, or only skills.

/** Whether two arms do not both have servers, or a shell, or both, or neither. */
export function differInKind(arms: StoredArm[], pair: string[]): boolean {
  const own = arms.filter(({ name }) => pair.includes(name))
  return new Set(own.map(({ hasServer, commands }) => `${hasServer} ${commands !== undefined}`)).size > 1
}

/** Why the times of two arms' calls are not compared. */
export function whyUnlikeCalls(arms: StoredArm[], pair: string[]): string | undefined {
  if (!differInKind(arms, pair)) return undefined
  const idle = arms.find(({ name, hasServer, commands }) => pair.includes(name) && !hasServer && !commands)
  return idle ? `${idle.name} has no server, so it has no latency to compare.` : UNLIKE_CALLS
}

const UNLIKE_CALLS = "A command and a server's call do different work, so their latencies are not compared."

export const OUR_START = "The shell's start-up is this package's, and not the command's. Compare workMs."

export const MOSTLY_CONFINING = "With no model, much of a command's time goes on confining it."

export const CONFINING_TAKES_TIME = 'Confining the shell adds some 10 to 50 ms to each command.'

export function describeShells(arms: StoredArm[]): string[] {
  const names = arms.flatMap(({ name, commands }) => (commands ? name : []))
  if (names.length === 0) return []
  return [
    `The shell on ${names.join(', ')} is this package's, and not the client's own, which a model may use differently. Beside it, a model is graded on the outcome, and never on which tools it called.`,
  ]
}
