import { plainName } from '../tool-names.ts'

export const TOOL_SEARCH = 'ToolSearch'

/** The CLI offers these only when a server has resources. */
export const RESOURCE_TOOLS = ['ListMcpResourcesTool', 'ReadMcpResourceTool']

/** The CLI keeps these names for servers of its own, and starts no other under them. */
const RESERVED = ['workspace', 'computer-use', 'claude-in-chrome']

/** The name under which the CLI is given a server. */
export function serverName(server: string): string {
  return RESERVED.includes(server.toLowerCase()) ? `${server}-server` : server
}

/** How the names of a server's tools begin. As a permission, it stands for them all. */
export function serverPrefix(server: string): string {
  return `mcp__${plainName(serverName(server))}`
}

/** The name under which the CLI shows a server's tool to the model. */
export function toolName(server: string, tool: string): string {
  return `${serverPrefix(server)}__${plainName(tool)}`
}

export const SKILL = 'Skill'

/** Without the user's settings, the CLI takes skills only from a plugin. The model sees each as `PLUGIN:NAME`. */
export const PLUGIN = 'skills'
