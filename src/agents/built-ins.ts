import { BUILT_INS, type BuiltIn } from '../core/agent.ts'
import type { ObservedCall } from '../core/task.ts'
import { objectIn } from '../system/text/json.ts'

/** Gemini CLI's. */
export const BUILT_IN_NAMES: Record<BuiltIn, string> = {
  Read: 'read_file',
  Write: 'write_file',
  Edit: 'replace',
  Glob: 'glob',
  Grep: 'grep_search',
}

/** Codex's one tool, which both writes and edits. */
export const APPLY_PATCH = 'apply_patch'

export const isBuiltIn = (name: string): name is BuiltIn => BUILT_INS.some((known) => known === name)

/** Every bundled agent's name for a built-in tool. */
export function namesOfBuiltIn(tool: BuiltIn): string[] {
  return [tool, BUILT_IN_NAMES[tool], ...(tool === 'Write' || tool === 'Edit' ? [APPLY_PATCH] : [])]
}

/** Whether a task's name for a tool means this call's. `Write` is so on every agent, and `write_file` is a server's. */
export function isCallOf(
  name: string,
  { server, tool, input }: Pick<ObservedCall, 'server' | 'tool' | 'input'>,
): boolean {
  if (server !== null) return tool === name
  if (!isBuiltIn(name)) return tool === name && !Object.values(BUILT_IN_NAMES).includes(name)
  const onlyAdds = Array.isArray(input.changes) && input.changes.every((change) => objectIn(change).kind === 'add')
  return namesOfBuiltIn(name).includes(tool) && !(name === 'Edit' && onlyAdds)
}
