import type { Call } from '../agents/transcript.ts'
import type { Discovery } from '../core/record.ts'

/** How the agent came by its tools. */
export function traceDiscovery(calls: Call[], deferred: boolean | null): Discovery {
  const searches = calls.flatMap(({ search, result }) =>
    search ? { query: search.query, surfaced: (result?.surfaced ?? []).map(({ name, tool }) => name ?? tool) } : [],
  )
  return { deferred, searches, path: classify(calls.filter(seeksServerTool)) }
}

function classify(calls: Call[]): Discovery['path'] {
  const [first] = calls
  if (!first) return null
  if (isKeywordSearch(first)) return 'keyword-first'
  if (guessesWrong(first) && calls.some(isKeywordSearch)) return 'wrong-guess-then-keyword'
  if (first.underTest) return 'direct'
  return findsServerTool(first) ? 'right-name-first' : null
}

const isKeywordSearch = ({ search }: Call): boolean => search?.names.length === 0
const findsServerTool = ({ result }: Call): boolean => result?.surfaced.some(({ server }) => server !== null) ?? false

/** Loading a built-in tool by name says nothing of how the servers' tools were found. */
function seeksServerTool(call: Call): boolean {
  return (
    call.underTest ||
    (call.search !== undefined && (isKeywordSearch(call) || guessesWrong(call) || findsServerTool(call)))
  )
}

function guessesWrong({ underTest, search, result }: Call): boolean {
  if (underTest) return result?.refused ?? false
  return (result?.surfaced.length ?? 0) < new Set(search?.names).size
}
