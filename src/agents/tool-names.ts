import type { Agent, AgentServer } from '../core/agent.ts'
import type { ToolRef } from '../core/events.ts'

type Naming = Pick<Agent, 'toolName'>

/** The name under which an agent shows a tool to the model. */
export function nameForModel({ toolName }: Naming, { server, tool }: ToolRef): string {
  if (server === null) return tool
  return toolName ? toolName(server, tool) : `${server}__${tool}`
}

/** The reverse of `nameForModel`. An agent may respell a tool's name, so known tools are looked up. */
export function createToolFinder(
  agent: Naming,
  servers: Pick<AgentServer, 'name' | 'tools'>[],
): (name: string) => ToolRef {
  const known = new Map(
    servers.flatMap(({ name: server, tools }) =>
      tools.map((tool): [string, ToolRef] => [nameForModel(agent, { server, tool }), { server, tool }]),
    ),
  )
  const guess = (name: string): ToolRef => {
    for (const { name: server } of servers) {
      const prefix = nameForModel(agent, { server, tool: '' })
      if (prefix !== '' && name.startsWith(prefix)) return { server, tool: name.slice(prefix.length) }
    }
    return { server: null, tool: name }
  }
  return (name) => known.get(name) ?? guess(name)
}

/** With the characters replaced that a model's API does not allow in a name. */
export const plainName = (name: string): string => name.replace(/[^\w-]/g, '_')

/** Whether a server's name for a tool means this one. Of a call that reached no server, only the plain name may be known. */
export function namesTool({ tool }: Pick<ToolRef, 'tool'>, wanted: string): boolean {
  return plainName(tool) === plainName(wanted)
}

/** What a name such as `mcp__shop__search` says by itself. It cannot give back a character that was replaced. */
export function splitToolName(name: string): ToolRef {
  const [, server, tool] = /^mcp__(.+?)__(.*)/s.exec(name) ?? []
  return server === undefined || tool === undefined ? { server: null, tool: name } : { server, tool }
}
