import { group, mean, sum } from 'd3-array'
import type { AcrossModels } from '../analysis/across-models.ts'
import type { ArmSummary } from '../analysis/arms.ts'
import type { Cell } from '../analysis/cells.ts'
import type { Count } from '../analysis/stats/rate.ts'
import type { Summary } from '../analysis/summary.ts'
import { joinWithAnd, sentences } from '../analysis/wording.ts'
import { plainCells } from '../store/read/run.ts'
import { formatMs, formatRatio, formatUsd, listSome, plural, withInterval } from '../system/text/format.ts'

// Sentences on money and waiting that the report and the terminal share. Each is empty when there is nothing to say.

/** Means of equal costs can differ by this share, from floating point alone. */
const ROUNDING = 1e-9

/** A gap in a task's pass rate that could account for a saving. */
const LARGE_FALL = 0.5

interface Pair {
  a: string
  b: string
}

interface Costs {
  a: number
  b: number
  isBilled: boolean
  /** Words to follow the costs when they leave out a task that one of the arms planned. */
  scope: string
}

/**
 * A trial's mean cost on two arms: with no cache where that is known for both, and else as billed. The arms' own means
 * would not do, since they leave out every task that a third arm lacks.
 */
export function comparableCosts(summary: Summary, pair: Pair): Costs | null {
  const tasks = cellsByTask(plainCells(summary), pair)
  for (const field of ['meanUncachedCostUsd', 'meanCostUsd'] as const) {
    const shared = tasks.filter((sides) => sides.length === 2 && sides.every((cell) => cell[field] !== null))
    const meanOn = (name: string): number | undefined =>
      mean(shared, (sides) => sides.find(({ arm }) => arm === name)?.[field])
    const [a, b] = [meanOn(pair.a), meanOn(pair.b)]
    const scope = shared.length < tasks.length ? `, in the ${plural(shared.length, 'task')} that both measured` : ''
    if (a && b) return { a, b: Math.abs(a / b - 1) < ROUNDING ? a : b, isBilled: field === 'meanCostUsd', scope }
  }
  return null
}

function cellsByTask(cells: Cell[], { a, b }: Pair): Cell[][] {
  const ours = cells.filter(({ arm }) => arm === a || arm === b)
  return [...group(ours, ({ task }) => task).values()]
}

/** What to say beside two costs, or two counts of tokens, when the cheaper arm may be so only because it did less of the work. */
export function whyCheaper(summary: Summary, pair: Pair): string {
  const { arms, overflows } = summary
  const tokensOn = (name: string): number | undefined =>
    mean(
      cellsByTask(plainCells(summary), pair).filter((sides) => sides.length === 2),
      (sides) => sides.find(({ arm }) => arm === name)?.totalTokens.mean,
    )
  // A local model has no price.
  const [a, b] = summary.scripted ? [] : [tokensOn(pair.a), tokensOn(pair.b)]
  const costs = comparableCosts(summary, pair) ?? (a && b ? { a, b } : null)
  if (!costs || costs.a === costs.b) return ''
  const [cheaper, other] = costs.a < costs.b ? [pair.a, pair.b] : [pair.b, pair.a]
  const timeouts = (name: string): number => arms.find((arm) => arm.name === name)?.timedOut ?? 0
  const overflowed = (name: string): number => sum(overflows, ({ arm, trials }) => (arm === name ? trials : 0))
  const passesOn = (sides: Cell[], name: string): Count | undefined => sides.find(({ arm }) => arm === name)?.passRate
  const gaveUp = cellsByTask(plainCells(summary), pair).some((sides) => {
    const [own, rival] = [passesOn(sides, cheaper), passesOn(sides, other)]
    return own && rival && own.k / own.n <= rival.k / rival.n - LARGE_FALL
  })
  const did = [
    gaveUp && `passed fewer trials of a task than ${other}`,
    timeouts(cheaper) > timeouts(other) && 'timed out more often',
    overflowed(cheaper) > overflowed(other) && 'overflowed the context more often',
  ].filter((phrase) => phrase !== false)
  return did.length === 0 ? '' : `${cheaper} ${joinWithAnd(did)}, so some of its saving may come from stopping early.`
}

export function describeSpent({ arms, judging }: Pick<Summary, 'arms' | 'judging'>): string {
  const onJudge = judging?.costUsd ?? null
  if (onJudge === null && arms.every(({ spentUsd }) => spentUsd === null)) return ''
  const unknown = sum(arms, ({ unknownCosts }) => unknownCosts)
  const included = [
    ...(onJudge === null ? [] : ['the judge']),
    ...(arms.some(({ errors, retries }) => errors + retries > 0) ? ['errors', 'attempts that were run again'] : []),
  ]
  const total = sum(arms, ({ spentUsd }) => spentUsd) + (onJudge ?? 0)
  return sentences(
    `The run spent ${formatUsd(total)}${included.length > 0 ? `, including ${joinWithAnd(included)}` : ''}.`,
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
  const figure = ratio === null ? '' : `, a ratio of ${withInterval(ratio, across, formatRatio)} in a typical pair`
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
