import { objectIn } from '../../system/text/json.ts'
import { suggest } from '../../system/text/suggest.ts'
import { matchesWildcard } from '../../system/text/wildcard.ts'
import { toolsIn } from '../../tools/mcp/catalog.ts'
import type { Exchange } from '../../tools/mcp/exchanges.ts'
import type { ToolFilter } from '../../tools/mcp/tool-filter.ts'

/**
 * A note for each name in a server's `excludeTools` or `includeTools` that matches none of its tools. A slip there
 * leaves the agent a tool that was to be off, or takes one away. The server may add the tool later, so it stops no run.
 */
export function describeUnmatchedFilters(
  { name, filter }: { name: string; filter: ToolFilter },
  exchanges: Exchange[],
  label: string,
): string[] {
  const pages = exchanges.flatMap(({ request, method, response }) =>
    request.server === name && method === 'tools/list' && response ? response : [],
  )
  if (pages.length === 0 || pages.some(({ omitted }) => omitted)) return []
  // The list as the server sent it, and as the arm's hooks changed it.
  const tools = pages
    .flatMap(({ message, changedTo }) => [message, changedTo])
    .flatMap((page) => toolsIn(objectIn(page?.result)).map((tool) => tool.name))
  return Object.entries({ excludeTools: filter.hidden, includeTools: filter.only.flat() }).flatMap(
    ([field, patterns]) =>
      patterns
        // A client's rule for all its servers, such as *_delete, need not apply to this one.
        .filter((pattern) => !pattern.startsWith('*') && !tools.some((tool) => matchesWildcard(pattern, tool)))
        .map(
          (pattern) =>
            `The ${label} lists no tool that matches "${pattern}" in its ${field}.${suggest(pattern, tools)}`,
        ),
  )
}
