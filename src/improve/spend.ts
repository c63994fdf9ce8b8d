import { Budget } from '../engine/run/budget.ts'
import type { Harness } from '../engine/run/run.ts'
import { Store } from '../store/store.ts'
import { formatCount, formatUsd } from '../system/text/format.ts'

/** Dollars, and the tokens of models with no known price. */
export interface Spend {
  usd: number
  tokens: number
}

export const add = (x: Spend, y: Spend, times = 1): Spend => ({
  usd: x.usd + y.usd * times,
  tokens: x.tokens + y.tokens * times,
})

export const NOTHING: Spend = { usd: 0, tokens: 0 }

export function describeSpend({ usd, tokens }: Spend): string {
  const unpriced = `${formatCount(tokens)} tokens with no known price`
  return tokens === 0 ? formatUsd(usd) : usd === 0 ? unpriced : `${formatUsd(usd)} and ${unpriced}`
}

/** A harness whose sessions are charged to a budget of their own. */
export function withBudget(run: Harness, { usd, tokens }: Spend): Harness & { budget: Budget } {
  const settings = {
    ...run.settings,
    budgetUsd: usd,
    budgetTokens: tokens,
    trialBudgetUsd: Math.min(usd, run.settings.trialBudgetUsd),
  }
  return { ...run, settings, budget: new Budget(settings, new Store(run.guard.makeDir())) }
}
