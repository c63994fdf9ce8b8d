/** Environment variables. An undefined value counts as unset. */
export type Environment = Readonly<Record<string, string | undefined>>

/** The named variables that have a value. */
export function pickVariables(env: Environment, names: string[]): Record<string, string> {
  return Object.fromEntries(names.flatMap((name) => (env[name] ? [[name, env[name]]] : [])))
}
