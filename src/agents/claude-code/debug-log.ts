import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import type { AgentContext } from '../../core/agent.ts'
import type { StartEvent } from '../../core/events.ts'
import { TOOL_SEARCH } from './tool-names.ts'

/** Where the CLI is to write its debug log. The requests to a live model are not ours to see, and its stream says less. */
export function debugLogOf({ model, privateDir }: AgentContext): string | null {
  return model.scripted ? null : join(privateDir, 'debug.log')
}

function readLog(context: AgentContext): string {
  const file = debugLogOf(context)
  return file !== null && existsSync(file) ? readFileSync(file, 'utf8') : ''
}

/** When the API refuses a tool's schema, the CLI sends the tool again with none. Each `server` is by the CLI's name. */
export function readRefusedSchemas(context: AgentContext): { server: string; tool: string }[] {
  const lines = readLog(context).matchAll(
    /\] MCP server "([^"]+)" Tool "(.+?)": the API refused this tool's input schema/g,
  )
  return [...lines].map(([, server = '', tool = '']) => ({ server, tool }))
}

/** Whether a live model's tools were deferred; null when nothing shows it. */
export function readDeferral({ tools = [] }: StartEvent, context: AgentContext): boolean | null {
  const canSearch = tools.some(({ server, tool }) => server === null && tool === TOOL_SEARCH)
  if (!canSearch || context.servers.every(({ alwaysLoad }) => alwaysLoad)) return false
  if (context.toolSearch === 'true' || context.toolSearch === 'false') return context.toolSearch === 'true' || null
  const log = readLog(context)
  if (/\] Dynamic tool loading: \d+\/[1-9]/.test(log)) return true
  return /\] (Auto t|T)ool search disabled/.test(log) ? false : null
}
