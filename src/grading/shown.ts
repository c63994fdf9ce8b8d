import type { ToolRef } from '../core/events.ts'
import type { StoredEvidence } from '../core/record.ts'
import { stringsIn } from '../system/text/json.ts'
import { catalogsServed } from '../tools/mcp/served.ts'
import type { Witnessed } from './witnesses.ts'

type ShownCatalog = NonNullable<StoredEvidence['catalog']>

/**
 * The part of the served catalogs that the agent passes on to the model: the instructions, and each tool's texts by
 * `nameOf` it. Undefined when the agent does not say how much it passes on, or the wire log does not hold it all.
 */
export function catalogShown(
  { start, exchanges }: Witnessed,
  nameOf: (tool: ToolRef) => string,
  untilMs?: number,
): ShownCatalog | undefined {
  const served = catalogsServed(exchanges, untilMs)
  const limits = start?.passesOn
  if (served.length > 0 && (!limits || served.some(({ isIncomplete }) => isIncomplete))) return undefined
  const tools = new Map<string, Set<string>>()
  for (const { server, tools: listed } of served) {
    for (const { name, description = '', inputSchema } of listed) {
      const isKept = limits?.schemas === undefined || JSON.stringify(inputSchema ?? {}).length <= limits.schemas
      const text = [String(description).slice(0, limits?.descriptions), ...stringsIn(isKept && inputSchema)].join('\n')
      const key = nameOf({ server, tool: name })
      tools.set(key, (tools.get(key) ?? new Set<string>()).add(text))
    }
  }
  const instructions = new Set(
    served.flatMap((one) => one.instructions.map((text) => text.slice(0, limits?.instructions))),
  )
  return {
    instructions: [...instructions].join('\n'),
    tools: Object.fromEntries([...tools].map(([name, texts]) => [name, [...texts].join('\n')])),
  }
}
