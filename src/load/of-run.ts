import type { Definition } from '../core/resolved.ts'
import type { Manifest } from '../store/manifest.ts'
import { UsageError } from '../system/errors.ts'
import { loadDefinition, NoSuchExperiment } from './load.ts'

/** Today's definition of the experiment that a run was made with. */
export async function definitionOf(
  manifest: Pick<Manifest, 'definition' | 'experiment'>,
  file: string | undefined,
): Promise<Definition> {
  const definition = await loadDefinition(file ?? manifest.definition, process.cwd()).catch((error) => {
    if (!(error instanceof NoSuchExperiment)) throw error
    throw new UsageError(`${error.message}\nRun this from the project's root, or name the file with --experiment.`)
  })
  if (definition.experiment.name === manifest.experiment) return definition
  throw new UsageError(
    `The run is of "${manifest.experiment}", but ${definition.source} defines "${definition.experiment.name}". Name the right file with --experiment.`,
  )
}
