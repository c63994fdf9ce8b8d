import type { ToolRef } from '../agents/events.ts'
import { nameForModel } from '../agents/tool-names.ts'
import type { Surface } from '../mcp/surface.ts'
import type { PlannedArm } from '../run/matrix.ts'

type Equipped = Pick<PlannedArm, 'name' | 'agent' | 'builtIns' | 'followsUp' | 'toolSearch'>

function serverTools({ agent }: Equipped, surface: Surface): string[] {
  return Object.entries(surface).flatMap(([server, { allowed }]) =>
    allowed.map((tool) => nameForModel(agent, { server, tool })),
  )
}

/** The tools that the model may try, by its names for them. */
export function allowedTools(arm: Equipped, surface: Surface): string[] {
  const { agent, builtIns, followsUp, toolSearch } = arm
  return [...(agent.ownTools?.({ builtIns, followsUp, toolSearch }) ?? builtIns), ...serverTools(arm, surface)]
}

/** How the tools that an agent has differ from those of its arm; null when they do not. */
export function checkTools(tools: ToolRef[], arm: Equipped, surface: Surface, hasOwnTools = true): string | null {
  const loaded = tools.map((tool) => nameForModel(arm.agent, tool))
  const [isLoaded, isAllowed] = [new Set(loaded), new Set(allowedTools(arm, surface))]
  // Its other tools, such as a search, are offered or not as the agent decides.
  const builtIns = hasOwnTools ? arm.builtIns.filter((tool) => isAllowed.has(tool)) : []
  const missing = [...builtIns, ...serverTools(arm, surface)].filter((tool) => !isLoaded.has(tool))
  const unexpected = loaded.filter((tool) => !isAllowed.has(tool))
  if (unexpected.length + missing.length === 0) return null
  return [
    `Arm "${arm.name}" loaded ${loaded.length} tools; expected ${loaded.length - unexpected.length + missing.length}.`,
    ...(unexpected.length > 0 ? [`Unexpected: ${unexpected.join(', ')}`] : []),
    ...(missing.length > 0 ? [`Missing: ${missing.join(', ')}`] : []),
    ...(arm.agent.capabilities
      ? []
      : [`If the agent's MCP client declares capabilities, give them to defineAgent too, as "capabilities".`]),
  ].join('\n')
}
