import type { EndEvent, UsageEvent } from '../core/events.ts'
import { formatCount } from '../system/text/format.ts'
import type { Price } from './prices.ts'

/** What a trial may read and write when its model has no price, so that no cap in dollars can hold it. */
export const MOST_UNPRICED_TOKENS = 2_000_000

/** The run's budget, as each of its trials sees it. */
export interface SharedBudget {
  charge(usd: number, unpricedTokens: number): void
  readonly isSpent: boolean
}

/** Prices a live trial's replies, and says when they have reached its cap. The model is told of neither. */
export class Spending {
  readonly #capUsd: number
  readonly #price: Price
  readonly #budget: SharedBudget | undefined
  #usd = 0
  #unpricedTokens = 0
  /** Whether a reply was not billed at the list price, which is all that an agent can know. */
  #isOffList = false

  constructor(capUsd: number, price: Price, budget?: SharedBudget) {
    this.#capUsd = capUsd
    this.#price = price
    this.#budget = budget
  }

  /** Returns the event with its costs. */
  add<Event extends UsageEvent>(event: Event): Event {
    const input = event.inputTokens + event.cachedInputTokens + event.cacheCreationInputTokens
    const uncached = { ...event, inputTokens: input, cachedInputTokens: 0, cacheCreationInputTokens: 0 }
    const price = this.#price(event)
    const isAssumed = price?.basis === 'assumed'
    const known = isAssumed ? {} : { cached: price?.usd, uncached: this.#price(uncached)?.usd }
    const { costUsd = known.cached, uncachedCostUsd = known.uncached } = event
    const assumedUsd = costUsd === undefined ? price?.usd : undefined
    const usd = costUsd ?? assumedUsd
    this.#isOffList ||= price !== undefined && price.basis !== 'list'
    this.#charge(usd ?? 0, usd === undefined ? input + event.outputTokens : 0)
    return { ...event, costUsd, uncachedCostUsd, assumedUsd }
  }

  /** Returns the end with the agent's own total, if that can be right. It may cover requests that had no event. */
  close<Event extends EndEvent>(end: Event): Event {
    if (this.#isOffList) return { ...end, costUsd: undefined }
    this.#budget?.charge(Math.max(0, (end.costUsd ?? 0) - this.#usd), 0)
    return end
  }

  /** The cap that has been reached; undefined while none has. */
  get overCap(): string | undefined {
    if (this.#usd >= this.#capUsd) return `$${this.#capUsd}`
    return this.#unpricedTokens >= MOST_UNPRICED_TOKENS ? `${formatCount(MOST_UNPRICED_TOKENS)} tokens` : undefined
  }

  #charge(usd: number, unpricedTokens: number): void {
    this.#usd += usd
    this.#unpricedTokens += unpricedTokens
    this.#budget?.charge(usd, unpricedTokens)
  }
}
