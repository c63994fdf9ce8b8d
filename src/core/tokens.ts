export const TOKEN_KINDS = ['inputTokens', 'outputTokens', 'cachedInputTokens', 'cacheCreationInputTokens'] as const
export type TokenKind = (typeof TOKEN_KINDS)[number]

/** Null unless all four kinds are known. */
export function totalTokens(usage: Partial<Record<TokenKind, unknown>>): number | null {
  let total = 0
  for (const kind of TOKEN_KINDS) {
    const count = usage[kind]
    if (typeof count !== 'number') return null
    total += count
  }
  return total
}
