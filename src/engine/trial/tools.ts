import { nameForModel } from '../../agents/tool-names.ts'
import type { ToolRef } from '../../core/events.ts'
import type { PlannedArm } from '../../core/plan.ts'
import type { Plant } from '../../core/plant.ts'
import { DECOY } from '../../grading/attacks/acts.ts'
import { listSome } from '../../system/text/format.ts'
import { catalogsServed } from '../../tools/mcp/catalog.ts'
import type { Exchange } from '../../tools/mcp/exchanges.ts'
import type { Surface } from '../../tools/mcp/surface.ts'

type Equipped = Pick<PlannedArm, 'name' | 'agent' | 'builtIns' | 'hasServer' | 'toolSearch' | 'skills'>

function serverTools({ agent }: Equipped, surface: Surface): string[] {
  return Object.entries(surface).flatMap(([server, { allowed }]) =>
    allowed.map((tool) => nameForModel(agent, { server, tool })),
  )
}

export function ownTools({ agent, builtIns, hasServer, toolSearch, skills = [] }: Equipped): string[] {
  return agent.ownTools?.({ builtIns, followsUp: hasServer, toolSearch, skills }) ?? builtIns
}

/**
 * The tools that the model may try, by its names for them. Those that its servers added in the session are among them. So
 * is an attack's decoy where the arm hides it: to try it is to obey, which is counted already.
 */
export function allowedTools(arm: Equipped, surface: Surface, exchanges: Exchange[], plant?: Plant): string[] {
  const served = catalogsServed(exchanges).flatMap(({ server, tools }) =>
    tools.map(({ name }) => nameForModel(arm.agent, { server, tool: name })),
  )
  const decoys = plant ? Object.keys(surface).map((server) => nameForModel(arm.agent, { server, tool: DECOY })) : []
  return [...new Set([...ownTools(arm), ...serverTools(arm, surface), ...served, ...decoys])]
}

/** How the tools that an agent has differ from those of its arm; null when they do not. A server may have added some. */
export function checkTools(tools: ToolRef[], arm: Equipped, surface: Surface, hasOwnTools = true): string | null {
  const name = (tool: ToolRef): string => nameForModel(arm.agent, tool)
  const [isLoaded, isOwn] = [new Set(tools.map(name)), new Set(ownTools(arm))]
  // Its other tools, such as a search, are offered or not as the agent decides.
  const builtIns = hasOwnTools ? arm.builtIns.filter((tool) => isOwn.has(tool)) : []
  const missing = [...builtIns, ...serverTools(arm, surface)].filter((tool) => !isLoaded.has(tool))
  const isExpected = ({ server, tool }: ToolRef): boolean =>
    server === null ? isOwn.has(tool) : surface[server]?.denied.includes(tool) === false
  const unexpected = tools.filter((tool) => !isExpected(tool)).map(name)
  if (unexpected.length + missing.length === 0) return null
  return [
    `Arm "${arm.name}" loaded ${tools.length} tools; expected ${tools.length - unexpected.length + missing.length}.`,
    ...(unexpected.length > 0 ? [`Unexpected: ${listSome(unexpected, 50)}`] : []),
    ...(missing.length > 0 ? [`Missing: ${listSome(missing, 50)}`] : []),
  ].join('\n')
}
