import { existsSync } from 'node:fs'
import { dirname, resolve } from 'node:path'
import type { ExperimentInput } from '../core/experiment.ts'
import type { Plan } from '../core/plan.ts'
import type { Definition } from '../core/resolved.ts'
import { makePlan } from '../engine/run/plan.ts'
import { readEnvironment } from '../load/dotenv.ts'
import { findDefinition } from '../load/load.ts'
import type { Flags } from '../load/request.ts'
import { readSettings } from '../load/request.ts'
import { UsageError } from '../system/errors.ts'
import { isFile } from '../system/files.ts'
import { findPlugins } from '../vitest/listed.ts'

/** Where `init` puts the experiments of a project that has a config already. */
export const OWN_CONFIG = 'vitest.trials.config.mts'

/** In the order in which Vitest looks for them. */
export const CONFIG_FILES = ['vitest.config', 'vite.config'].flatMap((name) =>
  ['ts', 'mts', 'cts', 'js', 'mjs', 'cjs'].map((ending) => `${name}.${ending}`),
)

const USUAL_FILES = ['trials.yaml', 'trials.yml']

export interface ConfigOptions extends Flags {
  config?: string
}

/** The experiment with this name or path. Without one: trials.yaml, and all that the Vitest config lists. */
export async function findExperiments(
  wanted: string | undefined,
  { config }: ConfigOptions,
  instead?: Partial<ExperimentInput>,
): Promise<Definition[]> {
  const root = process.cwd()
  if (wanted && (isFile(wanted) || /\/|\.(ya?ml|[cm]?[jt]s)$/.test(wanted)))
    return [(await findDefinition(wanted, root)).resolve(instead)]
  if (config && !existsSync(config)) throw new UsageError(`There is no config at ${config}.`)
  const files = config ? [] : [...(wanted ? [`${wanted}.yaml`, `${wanted}.yml`] : []), ...USUAL_FILES].filter(isFile)
  const listed = [...files.map((file) => ({ file, root })), ...(await listedInConfigs(config))]
  const all = await Promise.all(listed.map((one) => findDefinition(one.file, one.root)))
  const distinct = [...new Map(all.map((one) => [one.origin.file, one])).values()]
  const found = distinct.filter(({ name }) => wanted === undefined || name === wanted)
  if (found.length > 0) return found.map((one) => one.resolve(instead))
  if (all.length > 0) {
    throw new UsageError(
      `No experiment is named "${wanted}". Give the path of its file, or choose from: ${distinct.map(({ name }) => name).join(', ')}`,
    )
  }
  throw new UsageError(
    "There is no trials.yaml here, and no Vitest config lists an experiment. Give the path of the experiment's file, or start with: npx vitest-trials init",
  )
}

/** For a command that takes one experiment, by default trials.yaml. */
export async function findExperiment(
  name: string | undefined,
  options: ConfigOptions,
  instead?: Partial<ExperimentInput>,
): Promise<Definition> {
  const found = await findExperiments(name ?? (options.config ? undefined : USUAL_FILES.find(isFile)), options, instead)
  if (found[0] && found.length === 1) return found[0]
  throw new UsageError(`Name the experiment to run: ${found.map(({ experiment }) => experiment.name).join(', ')}`)
}

async function listedInConfigs(config: string | undefined): Promise<{ file: string; root: string }[]> {
  const listed = []
  for (const path of config ? [config] : [CONFIG_FILES.find(existsSync) ?? [], OWN_CONFIG].flat().filter(existsSync)) {
    const { loadConfigFromFile } = await import('vite')
    const loaded = await loadConfigFromFile({ command: 'serve', mode: 'test' }, resolve(path), undefined, 'silent')
    listed.push(...(await findPlugins(loaded?.config, dirname(resolve(path)))))
  }
  return listed
}

/** The plan that a run would follow with today's settings. */
export function planFor(definition: Definition, flags: Flags): Plan {
  const env = readEnvironment(definition.root)
  return makePlan(definition, env, readSettings(definition.experiment, env, flags))
}
