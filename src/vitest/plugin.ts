import { resolve } from 'node:path'
import type { Plugin } from 'vite'
import type { ViteUserConfig } from 'vitest/config'
import type { Definition } from '../experiment/plan.ts'

/** Marks the experiment file as itself. Without it, the file stands for its cases. */
const AS_WRITTEN = '?definition'

/**
 * Turns an experiment file into a Vitest project, with one case for each arm × task × trial.
 *
 * @param file The experiment file, relative to the project's root.
 */
export function trials(file: string): Plugin {
  let definition: Definition
  // Experiment files import this module too, so what only the plugin needs is loaded when the plugin runs.
  const loader = import('../run/load.ts')
  return {
    name: 'vitest-trials',
    enforce: 'pre',
    // The vitest-trials command finds experiments by this.
    api: { file },

    async config(config: ViteUserConfig) {
      definition = await (await loader).loadDefinition(file, resolve(config.root ?? '.'))
      config.test = configureProject(definition, config.test)
    },

    async configureVitest({ vitest, project }) {
      const { enrol } = await import('./reporter.ts')
      enrol(vitest, project, definition)
    },

    async resolveId(id) {
      return id === 'vitest-trials' ? (await loader).ownModule('index') : null
    },

    // Vitest may cache this on disk, so no setting may go into it.
    async transform(_, id) {
      if (id !== definition.file) return null
      const code = [
        `import definition from ${JSON.stringify(id + AS_WRITTEN)}`,
        `import { registerCases } from ${JSON.stringify((await loader).ownModule('vitest/cases'))}`,
        'registerCases(definition)',
      ]
      return { code: code.join('\n'), map: { mappings: '' } }
    },
  }
}

function configureProject(
  { experiment, file }: Definition,
  given: ViteUserConfig['test'] = {},
): ViteUserConfig['test'] {
  return {
    ...given,
    name: experiment.name,
    include: [file.replace(/[()[\]{}*?!+@|]/g, '\\$&')],
    exclude: [],
    environment: 'node',
    pool: 'forks',
    sequence: { ...given.sequence, shuffle: false },
    disableConsoleIntercept: true,
  }
}
