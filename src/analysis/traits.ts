import type { StoredTrial } from '../store/read/stored-trial.ts'
import { onceEach } from '../system/once-each.ts'
import type { Match } from './matching.ts'

/** A run of ten arms asks about each cell over a hundred times. */
const valuesOf = (read: (trial: StoredTrial) => string | null) =>
  onceEach((trials: StoredTrial[]) => [...new Set(trials.map(read))].filter((value) => value !== null))

/** What two sides must have in common for their figures to be compared. Null where a trial does not say. */
const TRAITS = {
  agent: valuesOf(({ agent }) => agent),
  model: valuesOf(({ model }) => model),
  script: valuesOf(({ script }) => script ?? 'none'),
  callTiming: valuesOf(({ mcpLatencyMs, timedBy }) => (mcpLatencyMs === null ? null : timedBy)),
  tokenCounting: valuesOf((trial) => trial.tokenCounting ?? (trial.totalTokens === null ? null : 'not on record')),
}

/** The values that the completed trials of both sides have. */
export function distinctIn(matches: Match[], trait: keyof typeof TRAITS): string[] {
  const values = new Set<string>()
  for (const { a, b } of matches) {
    for (const { completed } of [a, b]) for (const value of TRAITS[trait](completed)) values.add(value)
  }
  return [...values]
}
