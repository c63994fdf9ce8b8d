import { z } from 'zod'
import type { Connection } from './connection.ts'
import type { LoopTool } from './tool.ts'
import { ownTool } from './tool.ts'

/** None unless a server has resources. */
export function resourceTools(connections: Connection[]): LoopTool[] {
  const holders = connections.filter(({ client }) => client.getServerCapabilities()?.resources)
  if (holders.length === 0) return []
  const server = z.enum(holders.map(({ name }) => name))
  const holder = (name: string): Connection => holders.find((one) => one.name === name) as Connection
  return [
    ownTool('ListMcpResourcesTool', "Lists a server's resources.", { server }, async (input) => {
      const { client, limits } = holder(input.server)
      return JSON.stringify((await client.listResources(undefined, limits())).resources)
    }),
    ownTool('ReadMcpResourceTool', 'Reads a resource of a server.', { server, uri: z.string() }, async (input) => {
      const { client, limits } = holder(input.server)
      const { contents } = await client.readResource({ uri: input.uri }, limits())
      return contents.map((part) => ('text' in part ? part.text : `[${part.uri} is binary.]`)).join('\n')
    }),
  ]
}
