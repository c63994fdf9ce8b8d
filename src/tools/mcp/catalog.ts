import { z } from 'zod'
import type { ListedTool } from '../../core/tap-hooks.ts'
import type { JsonObject } from '../../system/text/json.ts'
import { objectIn } from '../../system/text/json.ts'
import type { Exchange } from './exchanges.ts'
import { resultOf } from './exchanges.ts'
import { GREETINGS } from './variant/apply.ts'

export const catalogSchema = z.object({
  server: z.string(),
  protocol: z.string().nullable(),
  instructions: z.string(),
  /** `tokens` are estimates, of what the model gets. */
  tools: z.array(
    z.object({ name: z.string(), description: z.string(), inputSchema: z.unknown(), tokens: z.number().optional() }),
  ),
  instructionTokens: z.number().optional(),
  /** The tools that the agent did not load. */
  dropped: z.array(z.string()).optional(),
  hasResources: z.boolean().optional(),
})

/** What a server tells a model about itself. */
export type Catalog = z.infer<typeof catalogSchema>

/** What a server told an agent that connected, with each tool as it was listed. */
export interface Introduction extends Pick<Catalog, 'server' | 'protocol' | 'instructions'> {
  tools: ListedTool[]
  /** The agent's first request, and the capabilities that it offered the server. */
  handshake: { first: string; offers: string[] }
  hasResources: boolean
  /** It says that it has tools, and the agent never asked for them. */
  isUnasked: boolean
  /** A page of its tools was over the limit of the wire log. */
  isIncomplete: boolean
  /** When the agent first reached for it, and when it had the last page of its tools. */
  span: [startMs: number, endMs: number]
}

const META = 'io.modelcontextprotocol/'

/** From the exchanges of one server; null if the two never agreed on a protocol. */
export function readIntroduction(exchanges: Exchange[]): Introduction | null {
  const answered = exchanges.filter((exchange) => resultOf(exchange))
  const greeting = answered.findLast(({ method }) => GREETINGS.includes(method))
  if (!greeting) return null
  const { serverInfo, _meta, protocolVersion, instructions, capabilities } = objectIn(resultOf(greeting))
  const { name, version } = objectIn(serverInfo ?? objectIn(_meta)[`${META}serverInfo`])
  const offered = greeting.params.capabilities ?? objectIn(greeting.params._meta)[`${META}clientCapabilities`]
  const protocol = protocolVersion ?? objectIn(greeting.params._meta)[`${META}protocolVersion`]

  // A later listing follows a change during the session.
  const listings = answered.filter(({ method }) => method === 'tools/list')
  const second = listings.findIndex(({ params }, index) => index > 0 && params.cursor === undefined)
  const pages = second === -1 ? listings : listings.slice(0, second)
  return {
    server: name === undefined ? 'unknown' : `${name} ${version}`,
    protocol: typeof protocol === 'string' ? protocol : null,
    instructions: typeof instructions === 'string' ? instructions : '',
    tools: pages.flatMap((page) => toolsIn(resultOf(page))),
    handshake: { first: exchanges[0]?.method ?? greeting.method, offers: Object.keys(objectIn(offered)).sort() },
    hasResources: objectIn(capabilities).resources !== undefined,
    isUnasked: objectIn(capabilities).tools !== undefined && !exchanges.some(({ method }) => method === 'tools/list'),
    isIncomplete: pages.some(({ response }) => response?.omitted),
    span: [exchanges[0]?.request.atMs ?? 0, (pages.at(-1) ?? greeting).response?.atMs ?? 0],
  }
}

/** A server's instructions and tools, as the agent got them. */
export interface Served {
  server: string
  instructions: string[]
  /** Each version of a tool that changed is here. */
  tools: ListedTool[]
  /** A part was over the limit of the wire log. */
  isIncomplete: boolean
}

const CATALOG_METHODS = [...GREETINGS, 'tools/list']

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
