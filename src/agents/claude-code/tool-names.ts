export const TOOL_SEARCH = 'ToolSearch'

const normalise = (name: string): string => name.replace(/[^\w-]/g, '_')

/** The name under which the CLI shows a server's tool to the model. */
export function fullToolName(server: string, tool: string): string {
  return `mcp__${normalise(server)}__${normalise(tool)}`
}

export function isServerTool(name: string): boolean {
  return name.startsWith('mcp__')
}

/** The name without its server prefix. */
export function shortToolName(name: string): string {
  return name.replace(/^mcp__.+?__/, '')
}

/** Whether a name in a transcript means this tool, which may be spelled as its server spells it. */
export function namesTool(name: string, tool: string): boolean {
  return name === tool || shortToolName(name) === normalise(tool)
}
