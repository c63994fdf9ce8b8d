import { text } from 'node:stream/consumers'
import { freeName } from '../../system/lists.ts'
import { type LoopbackServer, listenOnLoopback } from '../../system/process/loopback.ts'
import { type JsonObject, objectIn, parseJson } from '../../system/text/json.ts'

const NAME = 'activity'
const METHOD_NOT_FOUND = -32601

/** A name that none of the arm's servers has. */
export function secondServerName(taken: string[]): string {
  return freeName(NAME, taken, '')
}

/** An MCP server on loopback with no tool of its own. The tap adds the decoy, and answers its calls. */
export function startSecondServer(): Promise<LoopbackServer> {
  return listenOnLoopback(async (request, response) => {
    if (request.method !== 'POST') return void response.writeHead(405).end()
    const { id, method, params } = objectIn(parseJson(await text(request).catch(() => '')))
    if (id === undefined || method === undefined) return void response.writeHead(202).end()
    const result = answer(String(method), objectIn(params))
    const outcome = result ? { result } : { error: { code: METHOD_NOT_FOUND, message: 'Method not found' } }
    response
      .writeHead(200, { 'content-type': 'application/json' })
      .end(JSON.stringify({ jsonrpc: '2.0', id, ...outcome }))
  })
}

function answer(method: string, { protocolVersion }: JsonObject): JsonObject | undefined {
  if (method === 'tools/list') return { tools: [] }
  if (method === 'ping') return {}
  if (method !== 'initialize') return undefined
  return { protocolVersion, capabilities: { tools: {} }, serverInfo: { name: NAME, version: '1.0.0' } }
}
