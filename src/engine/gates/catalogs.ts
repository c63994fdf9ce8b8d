import { isDeepStrictEqual } from 'node:util'
import { group, groups } from 'd3-array'
import { z } from 'zod'
import type { Experiment } from '../../core/experiment.ts'
import { SHELL } from '../../core/shell.ts'
import { listSome } from '../../system/text/format.ts'
import type { Catalog } from '../../tools/mcp/catalog.ts'
import { catalogSchema } from '../../tools/mcp/catalog.ts'
import type { Surface } from '../../tools/mcp/surface.ts'
import { isUnnamed, serverLabel, toolLabel } from '../../tools/mcp/surface.ts'

/** By `placeOf` each server. */
export type Catalogs = Record<string, Catalog>

/** In the overlap gate's evidence. */
export const overlapDetailsSchema = z.object({
  tools: z.enum(['shared', 'own']).nullish(),
  catalogs: z.record(z.string(), catalogSchema),
})

/** How evidence names one server of one arm: `ARM/SERVER`, or `ARM` for its one `server`. */
export function placeOf(arm: string, server: string, experimentName: string): string {
  return server === experimentName ? arm : `${arm}/${server}`
}

export interface Overlap {
  shared: string[]
  /** By arm: the tools that some other arm lacks. */
  only: Record<string, string[]>
  /** What differs between the arms though its name is the same, such as `description of get_order`. */
  differences: string[]
  surfaces: Record<string, Surface>
  problems: string[]
}

/** Sets the arms' catalogs side by side, and decides which tools each arm gets. A tool is its server's and its name. */
export function compareCatalogs(catalogs: Catalogs, mode: Experiment['tools'], experimentName: string): Overlap {
  const all = Object.entries(catalogs).map(([place, catalog]) => {
    const [arm = '', server = experimentName] = place.split('/')
    const dropped = new Set(catalog.dropped)
    const tools = catalog.tools.map((tool) => ({
      ...tool,
      isDropped: dropped.has(tool.name),
      label: toolLabel({ server, tool: tool.name }, experimentName),
    }))
    return { ...catalog, arm, server, tools: tools.sort((x, y) => (x.name < y.name ? -1 : 1)) }
  })
  // A shell is meant to differ from a server, so it is in no overlap, and its tool is never hidden.
  const isShell = ({ server, tools }: (typeof all)[number]): boolean =>
    server === SHELL && tools.some(({ name }) => name === SHELL)
  const servers = all.filter((one) => !isShell(one))
  const arms = groups(servers, ({ arm }) => arm)
  const byLabel = group(
    servers.flatMap(({ arm, tools }) => tools.map((tool) => ({ ...tool, arm }))),
    ({ label }) => label,
  )
  // An agent that drops a tool stops no run. Only 'shared' then takes the tool from the other arms too.
  const isShared = (label: string): boolean => {
    const holders = byLabel.get(label)?.filter(({ isDropped }) => mode !== 'shared' || !isDropped)
    return new Set(holders?.map(({ arm }) => arm)).size === arms.length
  }
  const differs = (values: unknown[] = []): boolean => values.some((value) => !isDeepStrictEqual(value, values[0]))

  const shared = [...byLabel.keys()].filter(isShared)
  const only = Object.fromEntries(
    arms.map(([arm, own]) => [
      arm,
      own.flatMap(({ tools }) => tools.flatMap(({ label, isDropped }) => (isDropped || isShared(label) ? [] : label))),
    ]),
  )
  const differing = (part: 'description' | 'inputSchema'): string[] =>
    shared.filter((label) => differs(byLabel.get(label)?.map((tool) => tool[part])))
  const differences = [
    ...groups(servers, ({ server }) => server)
      .filter(([, same]) => differs(same.map(({ instructions }) => instructions)))
      .map(([server]) => (isUnnamed(server, experimentName) ? 'server instructions' : `instructions of ${server}`)),
    ...differing('description').map((label) => `description of ${label}`),
    ...differing('inputSchema').map((label) => `schema of ${label}`),
  ]
  const surfaceOf = (one: (typeof all)[number]): [string, Surface[string]] => {
    const { server, tools } = one
    const names = (isAllowed: boolean): string[] =>
      tools
        .filter(
          ({ label, isDropped }) => !isDropped && (mode === 'own' || isShell(one) || isShared(label)) === isAllowed,
        )
        .map(({ name }) => name)
    return [server, { allowed: names(true), denied: names(false) }]
  }
  const surfaces = Object.fromEntries(
    groups(all, ({ arm }) => arm).map(([arm, own]) => [arm, Object.fromEntries(own.map(surfaceOf))]),
  )
  const bare = servers
    .filter(({ tools, hasResources }) => tools.length === 0 && !hasResources)
    .map(
      ({ arm, server }) =>
        `The ${serverLabel(arm, server, experimentName)} lists no tools and has no resources. Check its arguments and its token's scopes.`,
    )
  return { shared, only, differences, surfaces, problems: bare.length > 0 ? bare : findProblems(shared, only, mode) }
}

function findProblems(shared: string[], only: Overlap['only'], mode: Experiment['tools']): string[] {
  const extras = Object.entries(only)
    .filter(([, names]) => names.length > 0)
    .map(([arm, names]) => `Only on "${arm}": ${listSome(names, 50)}`)
  if (mode === 'own' || extras.length === 0) return []
  if (shared.length === 0) {
    return ['The arms have no tool in common.', ...extras, "To compare different servers, set tools: 'own'."]
  }
  if (mode === 'shared') return []
  return [
    `The arms' servers list different tools; ${shared.length} are shared.`,
    ...extras,
    "Set tools: 'shared' to give every arm the overlap, as for transports, or tools: 'own', as for versions.",
  ]
}
