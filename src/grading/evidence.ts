import type { Call } from '../agents/transcript.ts'
import { followUpsOf, messagesOf } from '../agents/transcript.ts'
import { withoutAsking } from '../core/complete-task.ts'
import type { StoredEvidence } from '../core/record.ts'
import type { Evidence, Files } from '../core/task.ts'
import { type JsonObject, objectIn, parseJson, type Schema, validate } from '../system/text/json.ts'
import { toolsIn } from '../tools/mcp/catalog.ts'
import type { Exchange } from '../tools/mcp/exchanges.ts'
import { resultOf } from '../tools/mcp/exchanges.ts'
import { earlierExchanges, lastReply } from './reply.ts'
import type { Witnessed } from './witnesses.ts'

/** File contents by path, with `/` between folders. */
export type FileSet = Map<string, Buffer>

/** The agent's calls, as a copy that a definition may change. */
export function presentCalls(calls: Call[], exchanges: Exchange[] = []): Evidence['toolCalls'] {
  const listings = exchanges.filter(({ method }) => method === 'tools/list')
  // A tool that a variant renames has its own name only in the list as the server sent it.
  const schemaOf = (server: string | null, tool: string): unknown =>
    listings
      .filter(({ request }) => request.server === server)
      .flatMap((listing) => [objectIn(listing.response?.message.result), resultOf(listing)].flatMap(toolsIn))
      .findLast(({ name }) => name === tool)?.inputSchema
  return calls.map(({ tool, server, underTest, turn, input, result }) => ({
    tool,
    server,
    underTest,
    turn,
    input: structuredClone(input),
    inputSchema: structuredClone(schemaOf(server, tool)),
    result: result && { isError: result.isError, text: result.text },
  }))
}

/** What a grader gets. It is a copy, so that no grader can change what is stored. */
export function presentEvidence(stored: StoredEvidence, witnessed: Witnessed, files: FileSet): Evidence {
  const { given, hidden, observed } = stored
  const requests = stored.requests.map(({ atMs: _, ...request }) => request)
  return {
    ...structuredClone({ given, hidden, observed, requests }),
    toolCalls: presentCalls(witnessed.calls, witnessed.exchanges),
    messages: messagesOf(witnessed),
    followUps: followUpsOf(witnessed).map(withoutAsking),
    reply: lastReply(witnessed),
    earlierReplies: earlierExchanges(witnessed).map(({ assistant }) => assistant),
    files: presentFiles(files),
  }
}

function presentFiles(files: FileSet): Files {
  const text = (name: string): string | undefined =>
    files
      .get(name.replace(/^\.\//, ''))
      ?.toString()
      .replace(/^\uFEFF/, '')

  function json(name: string): JsonObject | undefined
  function json<T>(name: string, schema: Schema<T>): T | undefined
  function json<T>(name: string, schema?: Schema<T>): unknown {
    const value = parseJson(text(name) ?? '')
    if (!schema) return typeof value === 'object' && value !== null ? value : undefined
    const result = validate(schema, value)
    return result.issues ? undefined : result.value
  }
  return { names: [...files.keys()].sort(), text, json }
}
