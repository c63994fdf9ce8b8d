import type { ArmSummary } from '../analysis/arms.ts'
import { joinWithAnd } from '../analysis/wording.ts'
import { formatMs, formatUsd, listSome, plural } from '../text/format.ts'

// Sentences on money and waiting that the report and the terminal share. Each is empty when there is nothing to say.

export function describeCosts(arms: ArmSummary[]): string {
  const each = arms
    .filter(({ means }) => means.uncachedCostUsd !== null)
    .map(({ name, means }) => `${formatUsd(means.uncachedCostUsd)} on ${name} (billed ${formatUsd(means.costUsd)})`)
  return each.length === 0 ? '' : `Cost a trial with no cache: ${joinWithAnd(each)}.`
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
