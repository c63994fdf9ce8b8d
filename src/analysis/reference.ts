import type { AcrossModels } from './across-models.ts'
import { type Comparison, isAmount } from './comparison.ts'
import type { Summary } from './summary.ts'

/** Up to this many arms under test, a report shows every pair of them. */
const MOST_ARMS_IN_FULL = 3

/**
 * The summary as a reader is shown it. In each comparison b is the reference arm, or else the earlier one, so that a ÷ b
 * is the change from it. Of many arms, two that were each compared with the reference are not set beside each other.
 */
export function fromReference(summary: Summary): Summary {
  const { referenceArm, reliability } = summary
  const withReference = new Set(
    reliability.comparisons.flatMap(({ a, b }) => (a === referenceArm || b === referenceArm ? [a, b] : [])),
  )
  const isShown = ({ a, b }: Sides<string>): boolean =>
    withReference.size <= MOST_ARMS_IN_FULL ||
    a === referenceArm ||
    b === referenceArm ||
    !(withReference.has(a) && withReference.has(b))
  const facing = <Row extends Sides<string>>(rows: Row[], reverse: (row: Row) => Row): Row[] =>
    rows.filter(isShown).map((row) => (row.b === referenceArm ? row : reverse(row)))
  return {
    ...summary,
    comparisons: facing(summary.comparisons, reversed),
    acrossModels: facing(summary.acrossModels, (row) => ({
      ...swapped(row),
      ...inverted(row),
      costUsd: swapped(row.costUsd),
    })),
    tiers: facing(summary.tiers, (tier) => ({ ...swapped(tier), comparisons: tier.comparisons.map(reversed) })),
    reliability: { ...reliability, comparisons: facing(reliability.comparisons, reversed) },
    attackSuite: { ...summary.attackSuite, comparisons: facing(summary.attackSuite.comparisons, reversed) },
    crossovers: summary.crossovers.filter(isShown),
  }
}

interface Sides<Value> {
  a: Value
  b: Value
}

function swapped<Both extends Sides<unknown>>(both: Both): Both {
  return { ...both, a: both.b, b: both.a }
}

const inverse = (value: number | null): number | null => value && 1 / value
const negative = (value: number | null): number | null => value && -value

function inverted({ ratio, low, high }: Pick<AcrossModels, 'ratio' | 'low' | 'high'>) {
  return { ratio: inverse(ratio), low: inverse(high), high: inverse(low) }
}

function reversed<Row extends Comparison>(row: Row): Row {
  const original: Comparison = row
  const { trials, lost, offSurface, means, low, high } = original
  const sides = { trials: swapped(trials), lost: swapped(lost), offSurface: swapped(offSurface), means: swapped(means) }
  if (!isAmount(original)) {
    const { difference, counts, only } = original
    const estimate = { difference: negative(difference), low: negative(high), high: negative(low) }
    return { ...swapped(row), ...sides, ...estimate, counts: swapped(counts), only: only && swapped(only) }
  }
  const { low90, high90, ratioOfMeans, ratioOfMeans90: total, disagreement } = original
  return {
    ...swapped(row),
    ...sides,
    ...inverted(original),
    low90: inverse(high90),
    high90: inverse(low90),
    ratioOfMeans: inverse(ratioOfMeans),
    ratioOfMeans90: total && { low: 1 / total.high, high: 1 / total.low },
    disagreement: disagreement && { higher: disagreement.lower, lower: disagreement.higher },
  }
}
