import type { ToolRef } from '../../core/events.ts'
import { SHELL } from '../../core/shell.ts'
import type { ListedTool } from '../../core/tap-hooks.ts'
import { writes } from '../../core/writes.ts'
import type { OpenServer } from './open-server.ts'

/** By server, the tools that an arm's agent gets and those that the tap hides, by the servers' own names. `listed` has them all. */
export type Surface = Record<
  string,
  {
    allowed: string[]
    denied: string[]
    listed?: ListedTool[]
    server?: Pick<OpenServer, 'guarded' | 'mayShare' | 'uncopied'>
  }
>

/** An arm's one `server` has the experiment's name or, where that would tell the model too much, this word. Neither says anything. */
export function isUnnamed(server: string, experimentName: string): boolean {
  return server === experimentName || server === 'server'
}

/** How messages and evidence name a tool. */
export function toolLabel({ server, tool }: { server: string | null; tool: string }, experimentName: string): string {
  return server === null || isUnnamed(server, experimentName) || (server === SHELL && tool === SHELL)
    ? tool
    : `${server}/${tool}`
}

/** How messages name a server, after "the". */
export function serverLabel(armName: string, server: string, experimentName: string): string {
  if (server === SHELL) return `shell of arm "${armName}"`
  return `server ${isUnnamed(server, experimentName) ? '' : `"${server}" `}of arm "${armName}"`
}

export function isWrite({ server, tool }: ToolRef, surface: Surface): boolean {
  return server !== null && writes(surface[server]?.listed?.find(({ name }) => name === tool) ?? { name: tool })
}

/** Without a `server`, that of the first server with such a tool. */
export function inputSchemaIn(surface: Surface, { tool, server }: { tool: string; server?: string }): unknown {
  return Object.entries(surface)
    .flatMap(([name, { listed = [] }]) => ((server ?? name) === name ? listed : []))
    .find(({ name }) => name === tool)?.inputSchema
}
