import { armsUnderTest, type StoredRun } from '../store/read/run.ts'
import { findToolChanges, type ToolChange, type ToolDefinition } from '../tools/mcp/tool-changes.ts'
import { differInKind } from './shells.ts'

export interface CatalogChange {
  from: string
  to: string
  changes: ToolChange[]
}

/** How each arm's tools differ from those of the first of its kind. Those that differ only in their agent's wording are left out. */
export function compareArmCatalogs(run: StoredRun, byArm: Map<string, ToolDefinition[]>): CatalogChange[] {
  const arms = armsUnderTest(run).filter((arm) => byArm.has(arm))
  return arms.flatMap((to) => {
    const from = arms.find((arm) => !differInKind(run.arms, [arm, to])) ?? to
    const all = findToolChanges(byArm.get(from) ?? [], byArm.get(to) ?? [])
    const changes = all.filter(({ kind, texts }) => kind !== 'changed' || texts.length > 0)
    return changes.length === 0 ? [] : { from, to, changes }
  })
}
