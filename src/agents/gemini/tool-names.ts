import type { AgentContext } from '../../core/agent.ts'
import { BUILT_IN_NAMES } from '../built-ins.ts'

/** The CLI saves a long result to a file, which only `read_file` can bring back. */
const FOLLOW_UPS = ['read_file', 'list_mcp_resources', 'read_mcp_resource']

export const ACTIVATE_SKILL = 'activate_skill'

export function ownTools({
  builtIns,
  followsUp,
  skills,
}: Pick<AgentContext, 'builtIns' | 'followsUp' | 'skills'>): string[] {
  const forSkills = skills.length > 0 ? [BUILT_IN_NAMES.Read, ACTIVATE_SKILL] : []
  return [...new Set([...builtIns.map((tool) => BUILT_IN_NAMES[tool]), ...(followsUp ? FOLLOW_UPS : []), ...forSkills])]
}

const LONGEST_NAME = 63

export function toolName(server: string, tool: string): string {
  const name = `${server}_${tool}`.replace(/^(mcp_)?/, 'mcp_').replace(/[^\w.:-]/g, '_')
  return name.length > LONGEST_NAME ? `${name.slice(0, 30)}...${name.slice(-30)}` : name
}
