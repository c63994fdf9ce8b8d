import { relative } from 'node:path'
import type { ListedTool } from '../../core/tap-hooks.ts'
import { writes } from '../../core/writes.ts'
import { listSome, oneLine } from '../../system/text/format.ts'
import type { OpenServer } from '../../tools/mcp/open-server.ts'
import type { Reality } from '../../tools/mcp/reality.ts'
import type { Hooks } from '../../tools/mcp/tap/hooks.ts'

/** The refusal of calls that write to a real server. `dir` is the experiment's folder. */
export function askForConsent(label: string, { why, paths, isLocal }: Reality, tools: string[], dir: string): string {
  const list = (items: string[]): string =>
    `[${items.map((item) => (/^[\w./-]+$/.test(item) ? item : JSON.stringify(item))).join(', ')}]`
  const data = list(paths.length > 0 ? paths.map((path) => relative(dir, path) || '.') : ['PATH'])
  return oneLineEach([
    `The ${label} ${why}, so real data may be behind it. These tools would change that: ${listSome(tools, 50)}`,
    'Add one of these lines to the server:',
    `  data: ${data}   # gives each trial its own copy of the files that it keeps${isLocal ? '' : ', if it runs here and keeps nothing elsewhere'}`,
    `  excludeTools: ${list(tools)}   # keeps these tools from the agent, if no task calls them`,
    "  writes: 'allow'   # accepts that trials change what is really there",
  ])
}

const oneLineEach = (lines: string[]): string => lines.map(oneLine).join('\n')

/**
 * The last line of defence, for what no gate can foresee: a script in code, or a tool that a server adds later. A call
 * that writes to a real server is held in the tap, and `refuse` is told why.
 */
export function withoutWrites(
  hooks: Hooks,
  servers: OpenServer[],
  refuse: (server: OpenServer, tool: string) => never,
): Hooks {
  const listed = new Map<string, ListedTool>()
  return {
    ...hooks,
    catalog: (catalog) => {
      for (const { name, annotations } of catalog.tools) listed.set(`${catalog.server} ${name}`, { name, annotations })
      return hooks.catalog?.(catalog)
    },
    request: async (request) => {
      const change = await hooks.request?.(request)
      const server = servers.find(({ name, guarded }) => name === request.server && guarded)
      if (!server || request.method !== 'tools/call' || (change && 'result' in change)) return change
      const name = String((change ?? request).params.name)
      return writes(listed.get(`${server.name} ${name}`) ?? { name }) ? refuse(server, name) : change
    },
  }
}
