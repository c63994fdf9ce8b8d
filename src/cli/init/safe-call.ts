import type { Client, Tool } from '@modelcontextprotocol/client'
import { describeError } from '../../system/errors.ts'
import type { JsonObject } from '../../system/text/json.ts'
import { sampleArguments } from './samples.ts'

export interface Call {
  tool: string
  input: JsonObject
}

export interface Search {
  /** A harmless call that the server was seen to answer. */
  call: Call | null
  /** The calls that failed before it, with what the server said. */
  tried: (Call & { said: string })[]
}

const MOST_TRIES = 8
const CALL_TIMEOUT_MS = 15_000

/** Tries the read-only tools, those with the fewest arguments first, until one answers. `preferred` goes before all. */
export async function findSafeCall(client: Client, readOnly: Tool[], preferred: string[]): Promise<Search> {
  const rank = ({ name, annotations, inputSchema }: Tool): number =>
    (preferred.includes(name) ? 0 : 1000) + (annotations?.readOnlyHint ? 0 : 100) + (inputSchema.required?.length ?? 0)
  const candidates = readOnly.toSorted((a, b) => rank(a) - rank(b))
  const tried: Search['tried'] = []
  for (const tool of candidates.slice(0, MOST_TRIES)) {
    const call = { tool: tool.name, input: sampleArguments(tool) }
    const said = await failureOf(client, tool, call.input).catch(describeError)
    if (said === null) return { call, tried }
    tried.push({ ...call, said })
  }
  return { call: null, tried }
}

async function failureOf(client: Client, tool: Tool, input: JsonObject): Promise<string | null> {
  // The SDK would refuse a result that does not fit the output schema, and agents do not.
  const options = { timeout: CALL_TIMEOUT_MS, toolDefinition: { ...tool, outputSchema: undefined } }
  const { isError, content } = await client.callTool({ name: tool.name, arguments: input }, options)
  if (!isError) return null
  return content.flatMap((block) => (block.type === 'text' ? block.text : [])).join(' ') || 'an error with no text'
}
