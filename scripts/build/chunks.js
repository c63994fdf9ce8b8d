import { join } from 'node:path'

/** Besides the entries: what a run or a profile loads on its way. */
const STAGES = [
  ['src/load/load.ts'],
  ['src/vitest/enrol.ts', 'src/vitest/run-experiment.ts', 'src/vitest/listed.ts', 'src/cli/run.ts'],
  ['src/report/write.ts', 'src/report/terminal.ts', 'src/report/html/page.ts'],
  ['src/cli/profile.ts'],
]

/**
 * Puts modules in one chunk when the same entries and stages load them. Left alone, the bundler also splits for every
 * command, and a run then loads some 130 files, at over half a millisecond each.
 *
 * @type {(root: string, entries: string[]) => import('rolldown').CodeSplittingOptions}
 */
export function chunksByUse(root, entries) {
  const starts = [...entries.map((entry) => [entry]), ...STAGES].map((paths) => paths.map((path) => join(root, path)))
  /** @type {Set<string>[] | undefined} */
  let loaded
  return {
    includeDependenciesRecursively: false,
    groups: [
      {
        debugName: 'by use',
        name: (id, context) => {
          loaded ??= starts.map((start) => {
            const ids = new Set(start)
            for (const one of ids) for (const next of context.getModuleInfo(one)?.importedIds ?? []) ids.add(next)
            return ids
          })
          // These run as they load, or import Vitest, which no command may be given with them.
          if (starts.flat().includes(id) || id.startsWith(join(root, 'src/vitest/'))) return null
          const users = loaded.flatMap((ids, index) => (ids.has(id) ? index.toString(36) : []))
          return users.length > 0 ? `shared-${users.join('')}` : null
        },
      },
    ],
  }
}
