import type { ListedTool } from '../../core/tap-hooks.ts'
import { type JsonObject, objectIn } from '../../system/text/json.ts'
import type { Exchange } from './exchanges.ts'
import { resultOf } from './exchanges.ts'

/** A server's instructions and tools, as the agent got them. */
export interface Served {
  server: string
  instructions: string[]
  /** Each version of a tool that changed is here. */
  tools: ListedTool[]
  /** A part was over the limit of the wire log. */
  isIncomplete: boolean
}

const CATALOG_METHODS = ['initialize', 'server/discover', 'tools/list']

/** What each server that answered had told the agent of itself by `untilMs`. */
export function catalogsServed(exchanges: Exchange[], untilMs = Number.POSITIVE_INFINITY): Served[] {
  const served = new Map<string, Served>()
  for (const exchange of exchanges) {
    const { method, response } = exchange
    const result = resultOf(exchange)
    if (!result || !response || response.atMs > untilMs || !CATALOG_METHODS.includes(method)) continue
    const { server } = response
    const catalog = served.get(server) ?? { server, instructions: [], tools: [], isIncomplete: false }
    served.set(server, catalog)
    if (typeof result.instructions === 'string') catalog.instructions.push(result.instructions)
    catalog.tools = catalog.tools.concat(toolsIn(result))
    catalog.isIncomplete ||= response.omitted === true
  }
  return [...served.values()]
}

export function toolsIn(result: JsonObject | undefined): ListedTool[] {
  const tools = Array.isArray(result?.tools) ? result.tools : []
  return tools.filter((tool): tool is ListedTool => typeof objectIn(tool).name === 'string')
}
