import { sum } from 'd3-array'
import type { StoredTrial } from '../store/read/stored-trial.ts'
import { meanOf } from '../system/describe.ts'
import type { Block, Match } from './matching.ts'
import type { Stratum } from './stats/mean-difference.ts'

/** A trial's value, or null when it has none. Outcomes are 0 or 1. */
export type Reading = (trial: StoredTrial) => number | null

/** Planned blocks that gave no pair. */
export interface Lost {
  /** Only a, or only b, had no value: an error, a timeout, a missing record, a zero. */
  a: number
  b: number
  /** Neither had one, or their seeds differ. */
  both: number
  /** Both had one, but they were not timed together. */
  apart: number
  /** Of all these, the blocks in which a server failed. */
  server: number
}

export interface Sample {
  strata: (Stratum & { task: string })[]
  blocks: number
  pairs: number
  lost: Lost
  /** Whether a script failed its task, and so did not do the work that it stands for. */
  hasFailedScript?: boolean
}

export const MEASURED_APART = 'The records of the two sides measure this differently: by the agent, and on the wire.'

/** The values that two sides can be compared on. `together` says which pairs may be used. */
export function sampleOf(matches: Match[], read: Reading, together?: (block: Block) => boolean): Sample {
  const lost = { a: 0, b: 0, both: 0, apart: 0, server: 0 }
  const strata = matches.map((match) => {
    const stratum = { task: match.task, paired: match.paired, a: [] as number[], b: [] as number[] }
    for (const block of match.blocks) {
      const { a, b } = block
      const x = a ? read(a) : null
      const y = b ? read(b) : null
      if ((x === null && a?.cause === 'server') || (y === null && b?.cause === 'server')) lost.server++
      if (x === null || y === null) lost[x !== null ? 'b' : y !== null ? 'a' : 'both']++
      else if (!match.paired) continue
      else if (!block.isOneWorld) lost.both++
      else if (together && !together(block)) lost.apart++
      else {
        stratum.a.push(x)
        stratum.b.push(y)
      }
    }
    if (match.paired) return stratum
    const values = (trials: StoredTrial[]): number[] => trials.map(read).filter((value) => value !== null)
    return { ...stratum, a: values(match.a.trials), b: values(match.b.trials) }
  })
  return {
    strata: strata.filter(({ a, b }) => a.length > 0 && b.length > 0),
    blocks: sum(matches, ({ blocks }) => blocks.length),
    pairs: sum(strata, ({ a, paired }) => (paired ? a.length : 0)),
    lost,
    hasFailedScript: matches.some(({ a, b }) => a.trials.some(isFailedScript) || b.trials.some(isFailedScript)),
  }
}

const isFailedScript = ({ script, completed, passed }: StoredTrial): boolean => script !== null && completed && !passed

/** Each side's mean, with each task weighing the same. */
export function meansOf({ strata }: Sample): { a: number | null; b: number | null } {
  return { a: meanOf(strata.map(({ a }) => meanOf(a))), b: meanOf(strata.map(({ b }) => meanOf(b))) }
}
