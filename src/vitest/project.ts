import type { Plugin } from 'vite'
import type { ViteUserConfig } from 'vitest/config'
import { isExperimentFile } from '../core/resolved.ts'
import { builtModule, DIST_DIR } from '../system/process/package.ts'
import { escapeRegExp } from '../system/text/escape.ts'

/** Marks the experiment file as itself. Without it, the file stands for its cases. */
const AS_WRITTEN = '?definition'

/** Vitest 5's would make a node_modules in any folder, and keep cases that name an earlier build. Vitest 4 ignores this. */
const NO_DISK_CACHE: object = { fsModuleCache: false }

/** Makes an experiment's file stand for its cases. */
export function casesOf(fileOf: () => string): Pick<Plugin, 'enforce' | 'resolveId' | 'transform'> {
  return {
    enforce: 'pre',
    resolveId: (id) => (id === 'vitest-trials' ? builtModule('index') : null),
    // Vitest may cache this on disk, so no setting may go into it.
    transform(_, id) {
      if (id !== fileOf()) return null
      const code = [
        isExperimentFile(id) ? 'const definition = null' : `import definition from ${JSON.stringify(id + AS_WRITTEN)}`,
        `import { registerCases } from ${JSON.stringify(builtModule('cases'))}`,
        'registerCases(definition)',
      ]
      return { code: code.join('\n'), map: { mappings: '' } }
    },
  }
}

export function configureProject(
  name: string,
  file: string,
  given: ViteUserConfig['test'] = {},
): ViteUserConfig['test'] {
  return {
    ...given,
    ...NO_DISK_CACHE,
    name,
    include: [file.replace(/[()[\]{}*?!+@|]/g, '\\$&')],
    exclude: [],
    environment: 'node',
    pool: 'forks',
    // A trial's garbage is short-lived, and V8 would let it pile up over some 30 MB more.
    execArgv: ['--max-semi-space-size=4', ...(given.execArgv ?? [])],
    // Under watch mode, a saved file may bring a new arm or tier.
    strictTags: false,
    sequence: { ...given.sequence, shuffle: false },
    disableConsoleIntercept: true,
    server: { ...given.server, deps: chooseCompiled(given.server?.deps ?? {}, file) },
  }
}

type Deps = NonNullable<NonNullable<NonNullable<ViteUserConfig['test']>['server']>['deps']>

/** Vitest compiles what is outside node_modules. The experiment must be compiled anywhere, and this package nowhere. */
function chooseCompiled({ inline = [], external = [], ...rest }: Deps, file: string): Deps {
  const startingWith = (path: string): RegExp => new RegExp(`^${escapeRegExp(path)}`)
  return {
    ...rest,
    inline: inline === true || [...inline, startingWith(file)],
    external: [...external, startingWith(`${DIST_DIR}/`)],
  }
}
