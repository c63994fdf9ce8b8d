import { matchesWildcard } from '../../system/text/wildcard.ts'
import type { Entry } from './format.ts'

/**
 * Clients name a tool with its server in front, as in `mcp__shop__search`. Gives the patterns on the server's own
 * names that a pattern on such names stands for: none when it is about other tools.
 */
export function withoutPrefix(pattern: string, prefix: string): string[] {
  if (pattern.startsWith(prefix)) return [pattern.slice(prefix.length)]
  const patterns = [...pattern].flatMap((_, index) => {
    const [head, tail] = [pattern.slice(0, index + 1), pattern.slice(index + 1)]
    if (!matchesWildcard(head, prefix)) return []
    // A star that ends the prefix may go on into the tool's name.
    return head.endsWith('*') ? [`*${tail}`] : tail ? [tail] : []
  })
  return [...new Set(patterns)]
}

/** The entry with more tools turned off. A server that is left with none counts as turned off. */
export function hideTools(entry: Entry, patterns: string[]): Entry {
  const excludeTools = [...entry.excludeTools, ...patterns]
  return { ...entry, excludeTools, disabled: entry.disabled || excludeTools.includes('*') }
}
