import type { Client, Tool } from '@modelcontextprotocol/client'
import { z } from 'zod'
import type { Json, JsonObject } from '../../text/json.ts'

/** A harmless call that a server was seen to answer. */
export interface SafeCall {
  tool: string
  input: JsonObject
}

export interface Starter extends SafeCall {
  id: string
  arms: string[]
}

const MOST_TRIES = 8

/** Many servers mark nothing, and then a name must do. */
const READING_NAME = /^(list|get|read|search|echo|ping)([_-]|$|[A-Z])/

/** What these return would be stored in the run folder. */
const PRIVATE_NAME = /env|secret|token|credential|password/i

export function isReadOnly({ name, annotations }: Tool): boolean {
  return annotations?.readOnlyHint ?? READING_NAME.test(name)
}

/** Tries the read-only tools, those with the fewest arguments first, until one answers. `preferred` goes before all. */
export async function findSafeCall(client: Client, tools: Tool[], preferred: string[]): Promise<SafeCall | null> {
  const rank = ({ name, annotations, inputSchema }: Tool): number =>
    (preferred.includes(name) ? 0 : 1000) + (annotations?.readOnlyHint ? 0 : 100) + (inputSchema.required?.length ?? 0)
  const candidates = tools
    .filter((tool) => isReadOnly(tool) && !PRIVATE_NAME.test(tool.name))
    .sort((a, b) => rank(a) - rank(b))
  for (const { name, inputSchema } of candidates.slice(0, MOST_TRIES)) {
    const input = Object.fromEntries(
      (inputSchema.required ?? []).map((key) => [key, sampleOf(inputSchema.properties?.[key])]),
    )
    const result = await client.callTool({ name, arguments: input }, { timeout: 15_000 }).catch(() => null)
    if (result && !result.isError) return { tool: name, input }
  }
  return null
}

const propertySchema = z.object({
  type: z.unknown().optional(),
  default: z.json().optional(),
  enum: z.array(z.json()).optional(),
  minimum: z.number().optional(),
})

function sampleOf(property: unknown): Json {
  const { type, default: usual, enum: allowed, minimum = 1 } = propertySchema.safeParse(property).data ?? {}
  const byType: Record<string, Json> = { number: minimum, integer: minimum, boolean: false, array: [], object: {} }
  return usual ?? allowed?.[0] ?? byType[String(type)] ?? 'test'
}
