import type { StoredTrial } from '../store/read/stored-trial.ts'
import { isPartial } from '../store/read/stored-trial.ts'
import { meanOf } from '../system/describe.ts'
import type { ArmPair } from './matching.ts'
import { meansOf, sampleOf } from './sample.ts'
import { geometricRatio } from './stats/ratio.ts'
import { distinctIn } from './traits.ts'

/** Two arms that differ in their agent or their model. Their tokens are not one unit, and their dollars are. */
export interface AcrossModels {
  a: string
  b: string
  /** A trial's mean cost at list prices with no cache, each task weighing the same. Null where it is unknown. */
  costUsd: { a: number | null; b: number | null }
  /** a ÷ b over the pairs that have both costs, and its 95% interval. It is described, and gets no verdict. */
  ratio: number | null
  low: number | null
  high: number | null
}

export function crossesModels({ matches }: ArmPair): boolean {
  return distinctIn(matches, 'agent').length > 1 || distinctIn(matches, 'model').length > 1
}

export function tokenizerCaveat(scripted: boolean): string {
  return scripted
    ? "One vocabulary counted both sides, and the vendors' own tokenizers differ."
    : 'Tokenizers differ between vendors and models, so go by success, money and time first.'
}

export function compareCosts(armPair: ArmPair, margin: number): AcrossModels {
  const { a, b, matches } = armPair
  const read = (trial: StoredTrial): number | null =>
    (trial.completed && !isPartial(trial) && trial.uncachedCostUsd) || null
  const sample = sampleOf(matches, read)
  if (sample.strata.length === 0) {
    const own = (side: 'a' | 'b'): number | null => meanOf(matches.map((one) => meanOf(one[side].trials.map(read))))
    return { a, b, costUsd: { a: own('a'), b: own('b') }, ratio: null, low: null, high: null }
  }
  const { ratio, low, high } = geometricRatio(sample.strata, margin)
  return { a, b, costUsd: meansOf(sample), ratio, low, high }
}
