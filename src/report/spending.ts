import { sum } from 'd3-array'
import type { AcrossModels } from '../analysis/across-models.ts'
import type { ArmSummary } from '../analysis/arms.ts'
import type { Summary } from '../analysis/summary.ts'
import { joinWithAnd, sentences } from '../analysis/wording.ts'
import { formatMs, formatRatio, formatUsd, listSome, plural, withInterval } from '../text/format.ts'

// Sentences on money and waiting that the report and the terminal share. Each is empty when there is nothing to say.

/** A trial's mean cost on two arms: with no cache where that is known for both, and else as billed. */
export function comparableCosts(
  arms: ArmSummary[],
  pair: { a: string; b: string },
): { a: number; b: number; isBilled: boolean } | null {
  const means = [pair.a, pair.b].map((name) => arms.find((arm) => arm.name === name)?.means)
  for (const field of ['uncachedCostUsd', 'costUsd'] as const) {
    const [a, b] = means.map((mean) => mean?.[field])
    if (a && b) return { a, b, isBilled: field === 'costUsd' }
  }
  return null
}

/** What to say beside two costs when the cheaper arm may be so only because it did less of the work. */
export function whyCheaper({ arms, brokenTasks }: Summary, pair: { a: string; b: string }): string {
  const costs = comparableCosts(arms, pair)
  if (!costs || costs.a === costs.b) return ''
  const [cheaper, other] = costs.a < costs.b ? [pair.a, pair.b] : [pair.b, pair.a]
  const timeouts = (name: string): number => arms.find((arm) => arm.name === name)?.timedOut ?? 0
  const did = [
    brokenTasks.some(({ arm, better }) => arm === cheaper && better?.arm === other) &&
      `did worse than ${other} on a task`,
    timeouts(cheaper) > timeouts(other) && 'timed out more often',
  ].filter((phrase) => phrase !== false)
  return did.length === 0 ? '' : `${cheaper} ${joinWithAnd(did)}, so some of its saving may come from stopping early.`
}

export function describeSpent(arms: ArmSummary[]): string {
  if (arms.every(({ spentUsd }) => spentUsd === null)) return ''
  const unknown = sum(arms, ({ unknownCosts }) => unknownCosts)
  const hasLost = arms.some(({ errors, retries }) => errors + retries > 0)
  return sentences(
    `The run spent ${formatUsd(sum(arms, ({ spentUsd }) => spentUsd))}${hasLost ? ', including errors and attempts that were run again' : ''}.`,
    unknown > 0 && `That leaves out ${plural(unknown, 'attempt')} of unknown cost.`,
  )
}

export function describeCosts(arms: ArmSummary[]): string {
  const each = arms
    .filter(({ means }) => means.uncachedCostUsd !== null)
    .map(({ name, means }) => `${formatUsd(means.uncachedCostUsd)} on ${name} (billed ${formatUsd(means.costUsd)})`)
  return each.length === 0 ? '' : `Cost per trial with no cache: ${joinWithAnd(each)}.`
}

export function describeCostRatio(across: AcrossModels): string {
  const { a, b, costUsd, ratio } = across
  if (costUsd.a === null && costUsd.b === null) return 'No price is known for either.'
  const usd = (value: number | null): string => (value === null ? 'an unknown sum' : formatUsd(value))
  const figure = ratio === null ? '' : `, a ratio of ${withInterval(ratio, across, formatRatio)}`
  return `With no cache, a trial cost ${usd(costUsd.a)} on ${a} and ${usd(costUsd.b)} on ${b}${figure}.`
}

export function describeUnpriced(arms: ArmSummary[]): string {
  const models = [...new Set(arms.flatMap(({ unpricedModels }) => unpricedModels))]
  return models.length === 0 ? '' : `The price of ${listSome(models)} is unknown.`
}

export function describeWaits(arms: ArmSummary[]): string {
  const each = arms
    .filter(({ providerWait }) => providerWait.trials > 0)
    .map(
      ({ name, providerWait }) =>
        `${formatMs(providerWait.totalMs)} in ${plural(providerWait.trials, 'trial')} on ${name}`,
    )
  return each.length === 0 ? '' : `Times leave out the waits for the model's provider: ${joinWithAnd(each)}.`
}
