import type { ToolRef } from '../events.ts'

export const TOOL_SEARCH = 'ToolSearch'

const normalise = (name: string): string => name.replace(/[^\w-]/g, '_')

/** The name under which the CLI shows a server's tool to the model. */
export function toolName(server: string, tool: string): string {
  return `mcp__${normalise(server)}__${normalise(tool)}`
}

/** What a name says by itself. It cannot give back a character that the CLI replaced. */
export function splitToolName(name: string): ToolRef {
  const [, server, tool] = /^mcp__(.+?)__(.*)/s.exec(name) ?? []
  return server === undefined || tool === undefined ? { server: null, tool: name } : { server, tool }
}
