const FINGERPRINT = Symbol.for('vitest-trials.fingerprint')

/**
 * Marks a function of this package as standing for some data. A run's hashes then cover that data, and not the
 * function's code, which any release may change. Functions in the data are hashed by their code as usual.
 */
export function fingerprinted<Code extends (...args: never[]) => unknown>(code: Code, data: unknown): Code {
  return Object.assign(code, { [FINGERPRINT]: { data } })
}

export function fingerprintOf(code: object): { data: unknown } | undefined {
  return Reflect.get(code, FINGERPRINT)
}
