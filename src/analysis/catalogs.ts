import { z } from 'zod'
import { compareCatalogs } from '../engine/gates/catalogs.ts'
import { type StoredRun, serverArms } from '../store/read/run.ts'
import { catalogSchema } from '../tools/mcp/catalog.ts'
import { toolLabel } from '../tools/mcp/surface.ts'
import { findToolChanges, type ToolChange, type ToolDefinition } from './tool-changes.ts'

const detailsSchema = z.object({
  tools: z.enum(['shared', 'own']).nullish(),
  catalogs: z.record(z.string(), catalogSchema),
})

/** How a server's instructions are named among its tools. */
export const INSTRUCTIONS = '(instructions)'

/** By arm, the tools and instructions that its model was given. It lacks the arms whose tokens the gates did not count. */
export function definitionsByArm({ gates, experiment }: StoredRun): Map<string, ToolDefinition[]> {
  const { data } = detailsSchema.safeParse(gates.find(({ gate }) => gate === 'overlap')?.details)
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
      ...{ label: toolLabel({ server, tool: name }, experiment), tokens },
      ...{ description, schema: inputSchema },
    }))
    byArm.set(arm, (byArm.get(arm) ?? []).concat(given))
  }
  return byArm
}

export interface CatalogChange {
  from: string
  to: string
  changes: ToolChange[]
}

/** How each arm's tools differ from those of the first. Arms that differ only in their agent's wording are left out. */
export function compareArmCatalogs(run: StoredRun, byArm: Map<string, ToolDefinition[]>): CatalogChange[] {
  const [from = '', ...others] = serverArms(run).filter((arm) => byArm.has(arm))
  return others.flatMap((to) => {
    const all = findToolChanges(byArm.get(from) ?? [], byArm.get(to) ?? [])
    const changes = all.filter(({ kind, texts }) => kind !== 'changed' || texts.length > 0)
    return changes.length === 0 ? [] : { from, to, changes }
  })
}
