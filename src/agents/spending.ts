import type { UsageEvent } from '../core/events.ts'
import { formatCount } from '../system/text/format.ts'

/** What a trial may read and write when its model has no known price, so that no cap in dollars can hold it. */
export const MOST_UNPRICED_TOKENS = 2_000_000

/** The dollars that a reply costs at list prices; undefined when its model has none. */
export type Price = (usage: UsageEvent) => number | undefined

/** The table is large, and only a live run needs it. */
export async function loadPrices(): Promise<Price> {
  const { calcPrice } = await import('@pydantic/genai-prices')
  return ({ model, provider, inputTokens, outputTokens, cachedInputTokens, cacheCreationInputTokens }) => {
    const usage = {
      input_tokens: inputTokens + cachedInputTokens + cacheCreationInputTokens,
      cache_read_tokens: cachedInputTokens,
      cache_write_tokens: cacheCreationInputTokens,
      output_tokens: outputTokens,
    }
    return provider === undefined ? undefined : calcPrice(usage, model, { providerId: provider })?.total_price
  }
}

/** Prices a live trial's replies, and says when they have reached its cap. The model is told of neither. */
export class Spending {
  readonly #capUsd: number
  readonly #price: Price
  #usd = 0
  #unpricedTokens = 0

  constructor(capUsd: number, price: Price) {
    this.#capUsd = capUsd
    this.#price = price
  }

  /** Returns the event with its costs. */
  add<Event extends UsageEvent>(event: Event): Event {
    const input = event.inputTokens + event.cachedInputTokens + event.cacheCreationInputTokens
    const uncached = { ...event, inputTokens: input, cachedInputTokens: 0, cacheCreationInputTokens: 0 }
    const { costUsd = this.#price(event), uncachedCostUsd = this.#price(uncached) } = event
    if (costUsd === undefined) this.#unpricedTokens += input + event.outputTokens
    else this.#usd += costUsd
    return { ...event, costUsd, uncachedCostUsd }
  }

  /** The cap that has been reached; undefined while none has. */
  get overCap(): string | undefined {
    if (this.#usd >= this.#capUsd) return `$${this.#capUsd}`
    return this.#unpricedTokens >= MOST_UNPRICED_TOKENS ? `${formatCount(MOST_UNPRICED_TOKENS)} tokens` : undefined
  }
}
