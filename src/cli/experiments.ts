import { existsSync } from 'node:fs'
import { dirname, resolve } from 'node:path'
import { z } from 'zod'
import type { Definition } from '../core/definition.ts'
import type { Plan } from '../core/plan.ts'
import { makePlan } from '../engine/run/plan.ts'
import { readEnvironment } from '../load/dotenv.ts'
import { loadDefinition } from '../load/load.ts'
import { timestampName } from '../load/settings.ts'
import { UsageError } from '../system/errors.ts'
import { isFile } from '../system/files.ts'

/** Where `init` puts the experiments of a project that has a config already. */
export const OWN_CONFIG = 'vitest.trials.config.mts'

/** In the order in which Vitest looks for them. */
export const CONFIG_FILES = ['vitest.config', 'vite.config'].flatMap((name) =>
  ['ts', 'mts', 'cts', 'js', 'mjs', 'cjs'].map((ending) => `${name}.${ending}`),
)

export interface ConfigOptions {
  config?: string
}

const pluginSchema = z.object({ name: z.literal('vitest-trials'), api: z.object({ file: z.string() }) })

/** The experiment with this name or path; without one, all that the Vitest config lists. */
export async function findExperiments(wanted: string | undefined, { config }: ConfigOptions): Promise<Definition[]> {
  if (wanted && isFile(wanted)) return [await loadDefinition(wanted, process.cwd())]
  if (config && !existsSync(config)) throw new UsageError(`There is no config at ${config}.`)

  const { loadConfigFromFile } = await import('vite')
  const definitions: Definition[] = []
  for (const path of config ? [config] : [CONFIG_FILES.find(existsSync) ?? [], OWN_CONFIG].flat().filter(existsSync)) {
    const loaded = await loadConfigFromFile({ command: 'serve', mode: 'test' }, resolve(path), undefined, 'silent')
    for (const { file, root } of await findPlugins(loaded?.config, dirname(resolve(path)))) {
      definitions.push(await loadDefinition(file, root))
    }
  }
  const found = definitions.filter(({ experiment }) => wanted === undefined || experiment.name === wanted)
  if (found.length > 0) return found
  if (definitions.length > 0) {
    throw new UsageError(
      `No experiment is named "${wanted}". Choose from: ${definitions.map(({ experiment }) => experiment.name).join(', ')}`,
    )
  }
  throw new UsageError(
    "No Vitest config here lists an experiment. Give the experiment file's path, or start with: npx vitest-trials init",
  )
}

const projectSchema = z.object({
  root: z.string().optional(),
  plugins: z.array(z.unknown()).default([]),
  test: z.object({ projects: z.array(z.unknown()).default([]) }).optional(),
})

async function findPlugins(config: unknown, dir: string): Promise<{ file: string; root: string }[]> {
  const project = projectSchema.safeParse(await config).data
  if (!project) return []
  const root = resolve(dir, project.root ?? '.')
  const own = project.plugins.flat(3).flatMap((plugin) => pluginSchema.safeParse(plugin).data?.api.file ?? [])
  const nested = await Promise.all((project.test?.projects ?? []).map((child) => findPlugins(child, root)))
  return [...own.map((file) => ({ file, root })), ...nested.flat()]
}

/** The plan that a run would follow with today's settings. */
export function planFor(definition: Definition): Plan {
  return makePlan(definition, readEnvironment(definition.root), timestampName())
}
