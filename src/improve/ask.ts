import { askModel } from '../engine/judge/ask.ts'
import { Budget } from '../engine/run/budget.ts'
import type { Harness } from '../engine/run/run.ts'
import { lastReply } from '../grading/reply.ts'
import { Store } from '../store/store.ts'
import { UsageError } from '../system/errors.ts'
import { formatCount, formatUsd } from '../system/text/format.ts'
import { parseJson } from '../system/text/json.ts'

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

/** A model's last reply; null if it was cut short by its own doing. It throws when the model could not be asked. */
export async function askFor(run: Harness, setting: Parameters<typeof askModel>[1]): Promise<string | null> {
  const { witnessed, cutShort } = await askModel(run, setting)
  if (!cutShort) return lastReply(witnessed)
  // Not every model takes a schema.
  if (setting.replySchema) return askFor(run, { ...setting, replySchema: undefined })
  if (cutShort.cause === 'agent') return null
  throw new UsageError(`${setting.arm.model} could not be asked. ${cutShort.reason}`)
}

/** The JSON object of a reply, which may have words or a fence around it. */
export function jsonIn(reply: string | null): unknown {
  const text = /```(?:json)?\s*(\{.*\})\s*```/s.exec(reply ?? '')?.[1] ?? reply ?? ''
  return parseJson(text.slice(text.indexOf('{'), text.lastIndexOf('}') + 1))
}
