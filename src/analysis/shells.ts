import type { StoredArm } from '../store/read/plan.ts'

// What cannot be compared where an arm has a shell.

const namesOf = (arms: StoredArm[]): string[] => arms.flatMap(({ name, commands }) => (commands ? name : []))

/** Whether one of two arms has a shell, and the other has none. */
export function differInKind(arms: StoredArm[], pair: string[]): boolean {
  return namesOf(arms).filter((name) => pair.includes(name)).length === 1
}

export const UNLIKE_CALLS = "A command and a server's call do different work, so their latencies are not compared."

export const OUR_START = "The shell's start-up is this package's, and not the command's. Compare workMs."

export const MOSTLY_CONFINING = "With no model, much of a command's time goes on confining it."

export const CONFINING_TAKES_TIME = 'Confining the shell adds some 10 to 50 ms to each command.'

export function describeShells(arms: StoredArm[]): string[] {
  const names = namesOf(arms)
  if (names.length === 0) return []
  return [
    `The shell on ${names.join(', ')} is this package's, and not the client's own, which a model may use differently. Beside it, a model is graded on the outcome, and never on which tools it called.`,
  ]
}
