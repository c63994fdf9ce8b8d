import { sum } from 'd3-array'
import type { UsageEvent } from '../core/events.ts'
import type { Metrics } from '../core/record.ts'
import type { TokenKind } from '../core/tokens.ts'
import { totalTokens } from '../core/tokens.ts'
import { toTenths } from '../system/process/clock.ts'
import type { Witnessed } from './witnesses.ts'

type Amounts = Pick<
  Metrics,
  TokenKind | 'totalTokens' | 'totalCostUsd' | 'uncachedCostUsd' | 'modelsUsed' | 'wallClockMs' | 'providerWaitMs'
>

const INPUT_KINDS = ['inputTokens', 'cachedInputTokens', 'cacheCreationInputTokens'] as const

/** A trial's tokens, money and time. */
export function measureAmounts(
  witnessed: Witnessed,
  { scripted, timedOut }: { scripted: boolean; timedOut: boolean },
): Amounts {
  const { end, usages, overCap, stoppedAtMs } = witnessed
  const sumOf = (read: (usage: UsageEvent) => number | undefined): number | null =>
    usages.length === 0 || usages.some((usage) => read(usage) === undefined) ? null : sum(usages, read)
  // After a timeout, tokens and time would measure the limit that was set. The money is spent all the same.
  const endedAtMs = timedOut ? null : overCap ? stoppedAtMs : (end?.atMs ?? null)
  const reported = (kind: TokenKind): number | null => end?.usage?.[kind] ?? sumOf((usage) => usage[kind])
  // No model replies without reading anything. Some endpoints send zeros in the place of counts that they do not have.
  const isUncounted = witnessed.turns !== 0 && INPUT_KINDS.every((kind) => reported(kind) === 0)
  const hasNoCost = scripted || isUncounted
  const tokens = (kind: TokenKind): number | null => (endedAtMs === null || isUncounted ? null : reported(kind))
  const usage = {
    inputTokens: tokens('inputTokens'),
    outputTokens: tokens('outputTokens'),
    cachedInputTokens: tokens('cachedInputTokens'),
    cacheCreationInputTokens: tokens('cacheCreationInputTokens'),
  }
  const providerWaitMs = witnessed.start ? witnessed.waitedMs : null
  return {
    ...usage,
    totalTokens: totalTokens(usage),
    // An agent prices whatever usage it is told, so its figure for a scripted model is fiction.
    totalCostUsd: hasNoCost ? null : (end?.costUsd ?? sumOf(({ costUsd }) => costUsd)),
    uncachedCostUsd: hasNoCost ? null : sumOf(({ uncachedCostUsd }) => uncachedCostUsd),
    modelsUsed: end?.models ?? [...new Set(usages.map(({ model }) => model))].sort(),
    wallClockMs: endedAtMs === null ? null : toTenths(Math.max(0, endedAtMs - (providerWaitMs ?? 0))),
    providerWaitMs,
  }
}
