import { isServerTool } from '../agents/claude-code/tool-names.ts'
import { type Call, callsOf, type Transcript } from '../agents/transcript.ts'
import type { Discovery } from '../store/record.ts'

/** How the agent came by its tools. */
export function traceDiscovery(transcript: Transcript, deferred: boolean | null): Discovery {
  const calls = callsOf(transcript)
  const searches = calls
    .filter(({ source }) => source === 'search')
    .map((call) => ({ query: queryOf(call), surfaced: call.result?.surfaced ?? [] }))
  return { deferred, searches, path: classify(calls.filter(seeksServerTool)) }
}

function classify(calls: Call[]): Discovery['path'] {
  const [first] = calls
  if (!first) return null
  if (isKeywordSearch(first)) return 'keyword-first'
  if (guessesWrong(first) && calls.some(isKeywordSearch)) return 'wrong-guess-then-keyword'
  if (first.source === 'server') return 'direct'
  return findsServerTool(first) ? 'right-name-first' : null
}

const queryOf = ({ input }: Call): string => (typeof input.query === 'string' ? input.query : '')
const isKeywordSearch = (call: Call): boolean => call.source === 'search' && namedIn(call).length === 0
const findsServerTool = ({ result }: Call): boolean => result?.surfaced.some(isServerTool) ?? false

/** The names in a `select:` query. */
function namedIn(call: Call): string[] {
  return (
    /^\s*select:(.*)/is
      .exec(queryOf(call))?.[1]
      ?.split(',')
      .map((name) => name.trim())
      .filter(Boolean) ?? []
  )
}

/** Loading a built-in tool by name says nothing of how the server's tools were found. */
function seeksServerTool(call: Call): boolean {
  return (
    call.source === 'server' ||
    (call.source === 'search' && (isKeywordSearch(call) || guessesWrong(call) || findsServerTool(call)))
  )
}

function guessesWrong(call: Call): boolean {
  if (call.source === 'server') return call.result?.refused ?? false
  return (call.result?.surfaced.length ?? 0) < new Set(namedIn(call)).size
}
