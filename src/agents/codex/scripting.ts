import type { Scripting } from '../../core/agent.ts'
import { SHELL } from '../../core/shell.ts'
import { SKILL_FILE } from '../../core/skill.ts'
import { APPLY_PATCH } from '../built-ins.ts'
import { TOOL_SEARCH } from '../dialects/openai-request.ts'
import { openCodeMode } from './code-mode.ts'
import { withoutHeader } from './output.ts'
import { deferredServers, EXEC, toolName, WAIT } from './tool-names.ts'

/** A patch can only add whole lines, so the file ends with a line break. */
const write: NonNullable<Scripting['write']> = (path, content) => {
  const lines = content === '' ? [] : content.replace(/\n$/, '').split('\n')
  const patch = ['*** Begin Patch', `*** Add File: ${path}`, ...lines.map((line) => `+${line}`), '*** End Patch']
  return { name: APPLY_PATCH, input: { input: patch.join('\n') } }
}

const RESOURCE_NAMES: Record<string, string> = {
  ListMcpResourcesTool: 'list_mcp_resources',
  ReadMcpResourceTool: 'read_mcp_resource',
}

export const SCRIPTING: Scripting = {
  api: 'openai-responses',
  write,
  skill: ({ dir }) => ({ name: toolName(SHELL, SHELL), input: { command: `cat '${dir}/${SKILL_FILE}'` } }),
  builtIn: (tool, input) => {
    if (tool === 'Write') return write(String(input.file_path), String(input.content))
    const name = RESOURCE_NAMES[tool]
    return name === undefined ? undefined : { name, input }
  },
  openToolbox: async (channel) => {
    const has = (name: string): boolean => channel.request().tools.some((tool) => tool.name === name)
    if (has(EXEC)) return openCodeMode(channel)
    // An older model is told no tool's name, so it searches for each server's.
    for (const { namespace } of has(TOOL_SEARCH) ? deferredServers(channel.request()) : [])
      await channel.send(TOOL_SEARCH, { query: namespace.replace(/^mcp__/, ''), limit: 10_000 })
    return undefined
  },
  defers: (request) => deferredServers(request).length > 0,
  unwrap: withoutHeader,
  toolboxTools: [EXEC, WAIT],
  // Keep docs/transports.md in step with this list.
  masks: [
    [/(?<=<current_date>)[\d-]+/g, 'date'],
    [/(?<=Wall time:? )[\d.]+(?= seconds\n)/g, 'time'],
  ],
}
