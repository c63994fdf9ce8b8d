import { matchesWildcard } from '../../system/text/wildcard.ts'

/** Which of a server's tools the agent gets. In a name, `*` stands for any text. */
export interface ToolFilter {
  /** A tool must be in each of these lists. */
  only: string[][]
  hidden: string[]
  /** These pass whatever the lists say. */
  always?: string[]
}

export function isOpen({ only, hidden }: ToolFilter): boolean {
  return only.length + hidden.length === 0
}

export function compileFilter({ only, hidden, always = [] }: ToolFilter): (tool: string) => boolean {
  const [required, isHidden] = [only.map(matcherOf), matcherOf(hidden)]
  return (tool) => always.includes(tool) || (!isHidden(tool) && required.every((has) => has(tool)))
}

function matcherOf(names: string[]): (tool: string) => boolean {
  const exact = new Set(names)
  const patterns = names.filter((name) => name.includes('*'))
  return (tool) => exact.has(tool) || patterns.some((pattern) => matchesWildcard(pattern, tool))
}
