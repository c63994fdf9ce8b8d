import { readEnvironment } from '../load/dotenv.ts'
import { readSettings } from '../load/request.ts'
import { UsageError } from '../system/errors.ts'
import { isFile } from '../system/files.ts'
import type { ConfigOptions } from './experiments.ts'
import { findExperiments, USUAL_FILES } from './experiments.ts'
import type { Printout } from './printout.ts'

export async function run(name: string | undefined, options: ConfigOptions): Promise<Printout> {
  // Vitest takes as long to load as the experiment does.
  const running = import('../vitest/run-experiment.ts')
  const [definition, ...others] = await findExperiments(
    name ?? (options.config ? undefined : USUAL_FILES.find(isFile)),
    options,
  )
  if (!definition || others.length > 0) {
    throw new UsageError(
      `Name the experiment to run: ${[definition, ...others].map((one) => one?.experiment.name).join(', ')}`,
    )
  }
  const request = readSettings(definition.experiment, readEnvironment(definition.root), options)
  try {
    const { passed } = await (await running).runExperiment(definition, request)
    return { text: '', ok: passed }
  } catch (error) {
    if (error instanceof UsageError && error.name === 'GateError') return { text: error.message, ok: false }
    throw error
  }
}
