import { readFileSync } from 'node:fs'
import { resolve } from 'node:path'
import type { Provider, ProviderFindOptions } from '@pydantic/genai-prices'
import type { UsageEvent } from '../core/events.ts'
import type { Experiment } from '../core/experiment.ts'
import { describeError, UsageError } from '../system/errors.ts'
import type { Environment } from '../system/process/environment.ts'
import { matchesWildcard } from '../system/text/wildcard.ts'

/** What a reply costs. Only the caps go by an `assumed` price: it is no figure to report. */
export type Price = (usage: UsageEvent) => { usd: number; basis: 'given' | 'list' | 'assumed' } | undefined

export interface Pricing {
  prices?: Experiment['prices']
  env?: Environment
  root?: string
}

/** This machine or a private network, where a model may be free, or a gateway may pass on a vendor's bill. */
const NEARBY =
  /^(localhost|\[(::1?|f[cd]\w*:.*)\]|(0|10|127|192\.168|172\.(1[6-9]|2\d|3[01]))(\.\d+){2,3}|.*\.(localhost|local|internal)|[\w-]+)$/

const VERSION = /\d+(?:[.-]\d+)*/g

/** The table is large, and only a live run needs it. */
export async function loadPrices({ prices = {}, env = {}, root = '.' }: Pricing = {}): Promise<Price> {
  const { calcPrice, findProvider } = await import('@pydantic/genai-prices')
  const newer = env.TRIALS_PRICE_TABLE?.trim() ? readTable(resolve(root, env.TRIALS_PRICE_TABLE.trim())) : []
  const listOf = (options: ProviderFindOptions): Provider | undefined => {
    const bundled = findProvider(options)
    return newer.find(({ id }) => id === (bundled?.id ?? options.providerId)) ?? bundled
  }

  return (event) => {
    const { model, endpoint, inputTokens, outputTokens, cachedInputTokens, cacheCreationInputTokens } = event
    const given = prices[model] ?? Object.entries(prices).find(([pattern]) => matchesWildcard(pattern, model))?.[1]
    if (typeof given === 'object') {
      const { input, output, cacheRead = input, cacheWrite = input } = given
      const read = inputTokens * input + cachedInputTokens * cacheRead + cacheCreationInputTokens * cacheWrite
      return { usd: (read + outputTokens * output) / 1e6, basis: 'given' }
    }
    const provider =
      (endpoint && listOf({ providerApiUrl: endpoint })) ||
      (event.provider ? listOf({ providerId: event.provider }) : given && listOf({ modelId: model }))
    if (!provider) return undefined
    const usage = {
      input_tokens: inputTokens + cachedInputTokens + cacheCreationInputTokens,
      cache_read_tokens: cachedInputTokens,
      cache_write_tokens: cacheCreationInputTokens,
      cache_write_1h_tokens: Math.min(event.hourCacheTokens ?? 0, cacheCreationInputTokens),
      output_tokens: outputTokens,
    }
    const listed = (name = ''): number | undefined => calcPrice(usage, name, { provider })?.total_price
    const own = listed(model)
    const isNearby = !given && NEARBY.test(URL.parse(endpoint ?? '')?.hostname ?? '')
    const usd = own ?? listed(latestLike(model, provider))
    return usd === undefined ? undefined : { usd, basis: own === undefined || isNearby ? 'assumed' : 'list' }
  }
}

/** The newest listed model whose name differs only in its numbers, as `gpt-6-astra` does from `gpt-6.3-astra`. */
function latestLike(model: string, { models }: Provider): string | undefined {
  const family = (name: string): string => name.replace(/-\d{4}-?\d\d-?\d\d$/, '').replace(VERSION, '')
  const version = (name: string): number => Number.parseFloat(name.match(VERSION)?.[0].replace('-', '.') ?? '')
  const like = models.map(({ id }) => id).filter((id) => family(id) === family(model))
  return like.sort((x, y) => version(y) - version(x))[0]
}

function readTable(file: string): Provider[] {
  try {
    const table: Provider[] = JSON.parse(readFileSync(file, 'utf8'))
    if (Array.isArray(table) && table.every((provider) => Array.isArray(provider?.models))) return table
    throw new Error('It is not a list of providers, each with its models.')
  } catch (error) {
    throw new UsageError(`TRIALS_PRICE_TABLE must name a data.json of genai-prices. ${file}: ${describeError(error)}`)
  }
}
