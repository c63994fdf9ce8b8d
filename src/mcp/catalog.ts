import type { Client } from '@modelcontextprotocol/client'
import { z } from 'zod'

export const catalogSchema = z.object({
  server: z.string(),
  protocol: z.string().nullable(),
  instructions: z.string(),
  tools: z.array(z.object({ name: z.string(), description: z.string(), inputSchema: z.unknown() })),
})

/** What a server tells a model about itself. */
export type Catalog = z.infer<typeof catalogSchema>

export async function readCatalog(client: Client): Promise<Catalog> {
  const { tools } = await client.listTools(undefined, { cacheMode: 'bypass' })
  const info = client.getServerVersion()
  return {
    server: info ? `${info.name} ${info.version}` : 'unknown',
    protocol: client.getNegotiatedProtocolVersion() ?? null,
    instructions: client.getInstructions() ?? '',
    tools: tools.map(({ name, description = '', inputSchema }) => ({ name, description, inputSchema })),
  }
}
