import { basename, dirname, resolve } from 'node:path'
import type { Plugin } from 'vite'
import type { ViteUserConfig } from 'vitest/config'
import type { Imported } from '../load/load.ts'
import { UsageError } from '../system/errors.ts'
import { builtModule, DIST_DIR } from '../system/process/package.ts'
import { escapeRegExp } from '../system/text/escape.ts'

/** Marks the experiment file as itself. Without it, the file stands for its cases. */
const AS_WRITTEN = '?definition'

/**
 * Turns an experiment file into a Vitest project, with one case for each arm × task × trial.
 *
 * @param file The experiment file, relative to the project's root.
 */
export function trials(file: string): Plugin {
  let imported: Imported
  // Experiment files import this module too, so what only the plugin needs is loaded when the plugin runs.
  const loader = import('../load/load.ts')
  return {
    name: 'vitest-trials',
    enforce: 'pre',
    // The vitest-trials command finds experiments by this.
    api: { file },

    async config(config: ViteUserConfig) {
      if (config.test?.projects) {
        throw new UsageError(`trials() makes a project of its own. List it under test.projects: ${asProject(file)}`)
      }
      imported = await (await loader).importDefinition(file, resolve(config.root ?? '.'))
      config.test = configureProject(imported, config.test)
    },

    async configureVitest({ vitest, project }) {
      // Vitest calls this for the selected projects only, so one experiment's mistake stops no other project.
      const definition = (await loader).checkDefinition(imported)
      if (!vitest.config.projects) {
        vitest.logger.warn(
          `This config runs the experiment and no other test. To run both, list it under test.projects: ${asProject(file)}`,
        )
      }
      const { enrol } = await import('./enrol.ts')
      enrol(vitest, project, definition)
    },

    resolveId(id) {
      return id === 'vitest-trials' ? builtModule('index') : null
    },

    // Vitest may cache this on disk, so no setting may go into it.
    transform(_, id) {
      if (id !== imported.file) return null
      const code = [
        `import definition from ${JSON.stringify(id + AS_WRITTEN)}`,
        `import { registerCases } from ${JSON.stringify(builtModule('cases'))}`,
        'registerCases(definition)',
      ]
      return { code: code.join('\n'), map: { mappings: '' } }
    },
  }
}

const asProject = (file: string): string => `{ plugins: [trials(${JSON.stringify(file)})] }`

function configureProject({ exported, file }: Imported, given: ViteUserConfig['test'] = {}): ViteUserConfig['test'] {
  return {
    ...given,
    name: String(Object(exported).name ?? basename(dirname(file))),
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
