import { SIGN_IN } from '../../core/endpoint.ts'
import { findUnconnected } from '../../grading/cause.ts'
import { isProbe, ownExits } from '../../grading/incidents.ts'
import type { Witnessed } from '../../grading/witnesses.ts'
import { isPending } from '../../grading/witnesses.ts'
import { excerpt } from '../../system/text/format.ts'
import { objectIn } from '../../system/text/json.ts'
import { toolsIn } from '../../tools/mcp/catalog.ts'
import { describeDeath } from '../../tools/mcp/config.ts'
import { type Exchange, resultOf } from '../../tools/mcp/exchanges.ts'
import type { OpenServer } from '../../tools/mcp/open-server.ts'
import { blameList } from '../../tools/mcp/schema-faults.ts'
import { RAISE_START_LIMIT } from '../../tools/mcp/time-limits.ts'

/** Why an agent that tried to connect to a server did not, or got no list of tools, with the fix, after "the server". Null if it did. */
export function explainNoConnection(
  witnessed: Witnessed,
  { name, endpoint, cwd }: OpenServer,
  { stderr, workDir }: { stderr: string; workDir: string },
): string | null {
  const listing = findFailedListing(witnessed, name)
  const isUnconnected = findUnconnected(witnessed).includes(name)
  if (!(isUnconnected || listing) || !witnessed.wire.some(({ server }) => server === name)) return null
  const exit = ownExits(witnessed).findLast((one) => one.server === name && !isProbe(one, witnessed))
  if (exit) return exit.detail ?? describeDeath({ code: exit.code, signal: null, error: null, stderr }, cwd ?? workDir)

  const last = listing ?? witnessed.exchanges.findLast(({ request }) => request.server === name)
  const refusal = witnessed.wire.findLast(
    (entry) => entry.server === name && entry.type === 'http' && entry.status >= 400,
  )
  const status = last ? last.failure?.status : refusal?.type === 'http' ? refusal.status : null
  const at = endpoint.transport === 'http' ? `at ${new URL(endpoint.url).origin} ` : ''
  const words = stderr.trim() === '' ? '' : `\nIt printed:\n${stderr.trim()}`
  if (status === 401 || status === 403) return `${at}refused the credentials (HTTP ${status}).\n${SIGN_IN}`
  if (status === 404 || status === 405) {
    return `${at}answered HTTP ${status}.\nCheck the path of its url, which is often /mcp. For the older HTTP+SSE transport, set sse: true.`
  }
  if (last?.failure && !last.failure.gaveUp) return `${at}${last.failure.reason}${words}`
  const lost = witnessed.wire.findLast((entry) => entry.server === name && entry.type === 'closed' && entry.error)
  if (!last && lost?.type === 'closed') return `${at}was lost (${lost.error})`
  if (!last || last.failure || isPending(last)) {
    return `${at}did not answer within ${endpoint.startTimeoutS} s.\n${RAISE_START_LIMIT}${words}`
  }
  const { message } = objectIn(last.response?.message.error)
  // Cut between words, since half a secret would escape redaction.
  if (message) return `${at}refused ${last.method}: ${excerpt(String(message), 2000).replace(/\S*…$/, '…')}${words}`
  const fault = blameList(toolsIn(resultOf(last)))
  return `${at}gave an answer to ${last.method} that the agent did not accept${fault ? `: ${fault}` : ''}.${words}`
}

const METHOD_NOT_FOUND = -32601

/** Some agents carry on with no tools when a server fails to list them. One that has only resources need have no list. */
function findFailedListing({ exchanges }: Witnessed, server: string): Exchange | undefined {
  const own = exchanges.filter(({ request }) => request.server === server)
  const listings = own.filter(({ method }) => method === 'tools/list')
  const isPage = (listing: Exchange): boolean => Array.isArray(resultOf(listing)?.tools) || !!listing.response?.omitted
  if (listings.some((listing) => isPage(listing) && !resultOf(listing)?.nextCursor)) return undefined
  const last = listings.at(-1)
  const saysItHasTools = own.some((exchange) => objectIn(resultOf(exchange)?.capabilities).tools !== undefined)
  const hasNone = !saysItHasTools && objectIn(last?.response?.message.error).code === METHOD_NOT_FOUND
  return last && !isPage(last) && !hasNone ? last : undefined
}
