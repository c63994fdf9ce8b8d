import type { Agent, DialectName } from '../core/agent.ts'
import type { AgentProfile } from './profile.ts'

const USUAL_MODELS: Record<DialectName, string> = {
  'anthropic-messages': 'claude-sonnet-4-6',
  'openai-responses': 'gpt-5.5',
  'google-generate-content': 'gemini-2.5-pro',
}

/** Whose prices apply to an agent's requests, unless `--model` says. */
export function usualModel({ scripted }: Agent): string {
  return USUAL_MODELS[scripted?.api ?? 'anthropic-messages']
}

const CLAUDE_OVER_O200K: [number, number] = [1.2, 1.5]

/** A price list is by the million, and may be dearer for a long request. */
const USUAL_REQUEST = 10_000

/** What so many tokens of input cost in one request of usual length, at list prices. Null where the list does not say. */
export async function priceRequest(
  model: string,
  tokens: number,
  isEstimate: boolean,
): Promise<Pick<AgentProfile, 'model' | 'contextWindow' | 'costUsd' | 'cachedCostUsd' | 'undercount'>> {
  const { calcPrice } = await import('@pydantic/genai-prices')
  const [plain, cached] = [0, USUAL_REQUEST].map((read) =>
    calcPrice({ input_tokens: USUAL_REQUEST, cache_read_tokens: read }, model),
  )
  const cost = (price: typeof plain): number | null => (price ? (price.total_price * tokens) / USUAL_REQUEST : null)
  return {
    model,
    contextWindow: plain?.model.context_window ?? null,
    costUsd: cost(plain),
    cachedCostUsd: cost(cached),
    undercount: isEstimate && model.includes('claude') ? CLAUDE_OVER_O200K : undefined,
  }
}
