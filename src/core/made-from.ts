const MADE_FROM = Symbol.for('vitest-trials.made-from')

/** Marks a function that this package made for a field of data, so that the field can still be stored and compared. */
export function madeFrom<Code extends (...args: never[]) => unknown>(data: unknown, code: Code): Code {
  return Object.assign(code, { [MADE_FROM]: { data } })
}

/** Undefined for the user's own code. */
export function originOf(code: object): { data: unknown } | undefined {
  return Reflect.get(code, MADE_FROM)
}
