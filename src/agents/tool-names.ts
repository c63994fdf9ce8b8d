import type { Agent, AgentServer } from '../core/agent.ts'
import type { ToolRef } from '../core/events.ts'
import type { Call } from './transcript.ts'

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

/** Whether a name in a definition means this call's tool. It may be spelled as the server or as the agent spells it. */
export function namesTool({ name, tool }: Pick<Call, 'name' | 'tool'>, wanted: string): boolean {
  const plain = (text: string): string => text.replace(/[^\w-]/g, '_')
  return name === wanted || plain(tool) === plain(wanted)
}
