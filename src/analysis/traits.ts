import type { StoredTrial } from '../store/read/stored-trial.ts'
import type { Match } from './matching.ts'

/** What two sides must have in common for their figures to be compared. Null where a trial does not say. */
const TRAITS = {
  agent: ({ agent }) => agent,
  model: ({ model }) => model,
  script: ({ script }) => script ?? 'none',
  callTiming: ({ mcpLatencyMs, timedBy }) => (mcpLatencyMs === null ? null : timedBy),
  tokenCounting: ({ tokenCounting, totalTokens }) => tokenCounting ?? (totalTokens === null ? null : 'not on record'),
} satisfies Record<string, (trial: StoredTrial) => string | null>

type Trait = keyof typeof TRAITS

/** A run of ten arms asks about each cell over a hundred times. */
const known = new WeakMap<StoredTrial[], Partial<Record<Trait, string[]>>>()

/** The values that the completed trials of both sides have. */
export function distinctIn(matches: Match[], trait: Trait): string[] {
  const values: string[] = []
  for (const { a, b } of matches) {
    for (const value of valuesIn(a.completed, trait)) if (!values.includes(value)) values.push(value)
    for (const value of valuesIn(b.completed, trait)) if (!values.includes(value)) values.push(value)
  }
  return values
}

function valuesIn(trials: StoredTrial[], trait: Trait): string[] {
  let traits = known.get(trials)
  if (!traits) {
    traits = {}
    known.set(trials, traits)
  }
  traits[trait] ??= [...new Set(trials.map(TRAITS[trait]))].filter((value) => value !== null)
  return traits[trait]
}
