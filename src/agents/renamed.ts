import type { Agent } from '../core/agent.ts'
import type { AgentEvent, ToolRef } from '../core/events.ts'
import type { PlannedArm } from '../core/plan.ts'
import { renamesOf, shownName } from '../core/variant.ts'
import { nameForModel, namesTool } from './tool-names.ts'

/**
 * The arm, with an agent that is asked and answers in the servers' own names for the tools that its variant renames.
 * Only an event's `name` is the model's, so scripts, graders and stored events need not know of the variant.
 */
export function withOwnNames(arm: PlannedArm): PlannedArm {
  const { agent, variant } = arm
  const renames = renamesOf(variant ?? {})
  if (renames.length === 0) return arm
  const toOwn = <T extends ToolRef>(ref: T): T => {
    const { server } = ref
    const name = ref.name ?? nameForModel(agent, ref)
    const renamed = renames.find(
      ({ shown }) => namesTool(ref, shown) || name === nameForModel(agent, { server, tool: shown }),
    )
    return server === null ? ref : { ...ref, name, tool: renamed?.own ?? ref.tool }
  }
  const translate = (event: AgentEvent): AgentEvent => {
    if (event.type === 'start' && event.tools) return { ...event, tools: event.tools.map(toOwn) }
    if (event.type === 'result' && event.surfaced) return { ...event, surfaced: event.surfaced.map(toOwn) }
    return event.type === 'call' ? toOwn(event) : event
  }
  const renamed: Agent = {
    ...agent,
    toolName: (server, tool) => nameForModel(agent, { server, tool: shownName(variant, tool) }),
    caveat: ({ server, tool }) =>
      agent.caveat?.({ server, tool: tool && { ...tool, name: shownName(variant, tool.name) } }),
    async *run(context) {
      const servers = context.servers.map((server) => ({
        ...server,
        tools: server.tools.map((tool) => shownName(variant, tool)),
      }))
      for await (const event of agent.run({ ...context, servers })) yield translate(event)
    },
  }
  return { ...arm, agent: renamed }
}
