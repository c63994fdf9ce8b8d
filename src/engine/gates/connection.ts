import { SIGN_IN } from '../../core/endpoint.ts'
import { findUnconnected } from '../../grading/cause.ts'
import { ownExits } from '../../grading/incidents.ts'
import type { Witnessed } from '../../grading/witnesses.ts'
import { isPending } from '../../grading/witnesses.ts'
import { objectIn } from '../../system/text/json.ts'
import { describeDeath } from '../../tools/mcp/config.ts'
import type { OpenServer } from '../../tools/mcp/open-server.ts'
import { RAISE_START_LIMIT } from '../../tools/mcp/time-limits.ts'

/** Why an agent that tried to connect to a server did not, with the fix, after "the server". Null if it did. */
export function explainNoConnection(
  witnessed: Witnessed,
  { name, endpoint, cwd }: OpenServer,
  { stderr, workDir }: { stderr: string; workDir: string },
): string | null {
  if (!findUnconnected(witnessed).includes(name) || !witnessed.wire.some(({ server }) => server === name)) return null
  const exit = ownExits(witnessed).findLast(({ server }) => server === name)
  if (exit) return exit.detail ?? describeDeath({ code: exit.code, signal: null, error: null, stderr }, cwd ?? workDir)

  const last = witnessed.exchanges.findLast(({ request }) => request.server === name)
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
  return `${at}${message ? `refused ${last.method}: ${message}` : `gave an answer to ${last.method} that the agent did not accept.`}${words}`
}
