import { groups } from 'd3-array'
import type { Exchange } from '../exchanges.ts'

/** For each tool whose results passed a variant's rules: those that found something to act on. */
export function variantUseOf(exchanges: Exchange[]): { tool: string; matched: string[] }[] {
  const varied = exchanges.filter(({ response }) => response?.matched)
  return groups(varied, ({ params }) => String(params.name)).map(([tool, same]) => ({
    tool,
    matched: [...new Set(same.flatMap(({ response }) => response?.matched ?? []))],
  }))
}
