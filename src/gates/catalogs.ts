import { isDeepStrictEqual } from 'node:util'
import type { Surface } from '../agents/claude-code/command.ts'
import type { Experiment } from '../definition/experiment.ts'
import type { Catalog } from '../mcp/catalog.ts'

export interface Overlap {
  shared: string[]
  /** By arm: the tools that some other arm lacks. */
  only: Record<string, string[]>
  /** What differs between the arms though its name is the same, such as `description of get_order`. */
  differences: string[]
  surfaces: Record<string, Surface>
  problems: string[]
}

/** Sets the arms' catalogs side by side, and decides which tools each arm gets. */
export function compareCatalogs(catalogs: Record<string, Catalog>, mode: Experiment['tools']): Overlap {
  const all = Object.values(catalogs)
  const byArm = <T>(read: (names: string[]) => T): Record<string, T> =>
    Object.fromEntries(
      Object.entries(catalogs).map(([arm, { tools }]) => [arm, read(tools.map(({ name }) => name).sort())]),
    )
  const find = (catalog: Catalog, tool: string): Catalog['tools'][number] | undefined =>
    catalog.tools.find(({ name }) => name === tool)
  const differs = (read: (catalog: Catalog) => unknown): boolean =>
    all.map(read).some((value, _, [first]) => !isDeepStrictEqual(value, first))

  const shared =
    Object.values(byArm((names) => names.filter((name) => all.every((catalog) => find(catalog, name)))))[0] ?? []
  const only = byArm((names) => names.filter((name) => !shared.includes(name)))
  const differences = [
    ...(differs(({ instructions }) => instructions) ? ['server instructions'] : []),
    ...shared
      .filter((name) => differs((catalog) => find(catalog, name)?.description))
      .map((name) => `description of ${name}`),
    ...shared
      .filter((name) => differs((catalog) => find(catalog, name)?.inputSchema))
      .map((name) => `schema of ${name}`),
  ]
  const surfaces = byArm((names) =>
    mode === 'own'
      ? { allowed: names, denied: [] }
      : { allowed: shared, denied: names.filter((name) => !shared.includes(name)) },
  )
  return { shared, only, differences, surfaces, problems: findProblems(catalogs, shared, only, mode) }
}

function findProblems(
  catalogs: Record<string, Catalog>,
  shared: string[],
  only: Overlap['only'],
  mode: Experiment['tools'],
): string[] {
  const bare = Object.keys(catalogs).filter((arm) => catalogs[arm]?.tools.length === 0)
  if (bare.length > 0) {
    return bare.map((arm) => `The server of arm "${arm}" lists no tools. Check its arguments and its token's scopes.`)
  }

  const extras = Object.entries(only)
    .filter(([, names]) => names.length > 0)
    .map(([arm, names]) => `Only on "${arm}": ${names.join(', ')}`)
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
