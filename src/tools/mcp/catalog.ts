import { z } from 'zod'
import type { ListedTool } from '../../core/tap-hooks.ts'
import { objectIn } from '../../system/text/json.ts'
import type { Exchange } from './exchanges.ts'
import { resultOf } from './exchanges.ts'
import { toolsIn } from './served.ts'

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
  const greeting = answered.findLast(({ method }) => method === 'initialize' || method === 'server/discover')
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
