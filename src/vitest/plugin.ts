import { resolve } from 'node:path'
import type { Plugin } from 'vite'
import type { ViteUserConfig } from 'vitest/config'
import type { FoundExperiment } from '../load/load.ts'
import { UsageError } from '../system/errors.ts'
import { casesOf, configureProject } from './project.ts'

/**
 * Turns an experiment file into a Vitest project, with one case for each arm × task × trial.
 *
 * @param file The experiment's file, in YAML or TypeScript, relative to the project's root.
 */
export function trials(file: string): Plugin {
  let found: FoundExperiment
  // Experiment files import this module too, so what only the plugin needs is loaded when the plugin runs.
  const loader = import('../load/load.ts')
  return {
    name: 'vitest-trials',
    ...casesOf(() => found.origin.file),
    // The vitest-trials command finds experiments by this.
    api: { file },

    async config(config: ViteUserConfig) {
      if (config.test?.projects) {
        throw new UsageError(`trials() makes a project of its own. List it under test.projects: ${asProject(file)}`)
      }
      found = await (await loader).findDefinition(file, resolve(config.root ?? '.'))
      config.test = configureProject(found.name, found.origin.file, config.test)
    },

    async configureVitest({ vitest, project }) {
      // Vitest calls this for the selected projects only, so one experiment's mistake stops no other project.
      const definition = found.resolve()
      if (!vitest.config.projects) {
        vitest.logger.warn(
          `This config runs the experiment and no other test. To run both, list it under test.projects: ${asProject(file)}`,
        )
      }
      const { enrol, isNamed } = await import('./enrol.ts')
      enrol(vitest, project, { definition, startedBy: 'vitest', packed: null, isAskedFor: isNamed(vitest, project) })
    },
  }
}

const asProject = (file: string): string => `{ plugins: [trials(${JSON.stringify(file)})] }`
