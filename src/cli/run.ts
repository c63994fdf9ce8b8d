import { readEnvironment } from '../load/dotenv.ts'
import { readSettings } from '../load/request.ts'
import { UsageError } from '../system/errors.ts'
import type { ConfigOptions } from './experiments.ts'
import { findExperiment } from './experiments.ts'
import type { Printout } from './printout.ts'

export async function run(name: string | undefined, options: ConfigOptions): Promise<Printout> {
  // Vitest takes as long to load as the experiment does.
  const running = import('../vitest/run-experiment.ts')
  const definition = await findExperiment(name, options)
  const request = readSettings(definition.experiment, readEnvironment(definition.root), options)
  try {
    const { passed } = await (await running).runExperiment(definition, request)
    return { text: '', ok: passed }
  } catch (error) {
    if (error instanceof UsageError && error.name === 'GateError') return { text: error.message, ok: false }
    throw error
  }
}
