import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import type { AgentContext } from '../../core/agent.ts'
import type { StartEvent } from '../../core/events.ts'
import { TOOL_SEARCH } from './tool-names.ts'

/**
 * Where the CLI is to write its debug log, if the trial needs one. In the automatic modes its stream looks the same
 * whether or not it defers tools, and the requests to a live model are not ours to see.
 */
export function debugLogOf({ model, toolSearch, privateDir }: AgentContext): string | null {
  return model.scripted || toolSearch === 'true' || toolSearch === 'false' ? null : join(privateDir, 'debug.log')
}

/** Whether a live model's tools were deferred; null when nothing shows it. */
export function readDeferral({ tools = [] }: StartEvent, context: AgentContext): boolean | null {
  const canSearch = tools.some(({ server, tool }) => server === null && tool === TOOL_SEARCH)
  if (!canSearch || context.servers.every(({ alwaysLoad }) => alwaysLoad)) return false
  const file = debugLogOf(context)
  if (file === null) return context.toolSearch === 'true' ? true : null
  const log = existsSync(file) ? readFileSync(file, 'utf8') : ''
  if (/\] Dynamic tool loading: \d+\/[1-9]/.test(log)) return true
  return /\] (Auto t|T)ool search disabled/.test(log) ? false : null
}
