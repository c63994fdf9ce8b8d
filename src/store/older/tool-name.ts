import type { ToolRef } from '../../core/events.ts'

/** Formats 0 and 1 stored only the name that the model saw, in one spelling. */
export function readOldToolName(name: string): ToolRef {
  const [, server, tool] = /^mcp__(.+?)__(.*)/s.exec(name) ?? []
  return server === undefined || tool === undefined ? { server: null, tool: name } : { server, tool }
}
