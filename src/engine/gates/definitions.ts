import type { StoredRun } from '../../store/read/run.ts'
import { toolLabel } from '../../tools/mcp/surface.ts'
import type { ToolDefinition } from '../../tools/mcp/tool-changes.ts'
import { compareCatalogs, overlapDetailsSchema } from './catalogs.ts'

/** How a server's instructions are named among its tools. */
export const INSTRUCTIONS = '(instructions)'

/** By arm, the tools and instructions that its model was given. It lacks the arms whose tokens the gates did not count. */
export function definitionsByArm({ gates, experiment }: StoredRun): Map<string, ToolDefinition[]> {
  const { data } = overlapDetailsSchema.safeParse(gates.find(({ gate }) => gate === 'overlap')?.details)
  if (!data) return new Map()
  const { surfaces } = compareCatalogs(data.catalogs, data.tools ?? undefined, experiment)
  const byArm = new Map<string, ToolDefinition[]>()
  for (const [place, { tools, instructions, instructionTokens }] of Object.entries(data.catalogs)) {
    if (instructionTokens === undefined) continue
    const [arm = '', server = experiment] = place.split('/')
    const allowed = new Set(surfaces[arm]?.[server]?.allowed)
    const given = [
      ...(instructionTokens > 0
        ? [{ name: INSTRUCTIONS, description: instructions, tokens: instructionTokens, inputSchema: undefined }]
        : []),
      ...tools.filter(({ name }) => allowed.has(name)),
    ].map(({ name, description, inputSchema, tokens = 0 }) => ({
      label: toolLabel({ server, tool: name }, experiment),
      tokens,
      description,
      schema: inputSchema,
    }))
    byArm.set(arm, (byArm.get(arm) ?? []).concat(given))
  }
  return byArm
}
