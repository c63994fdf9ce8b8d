import { resolve } from 'node:path'
import type { Plan } from '../core/plan.ts'
import type { ResolvedExperiment } from '../core/resolved.ts'
import { SETTING_NAMES } from '../load/request.ts'
import { findUnknownNames } from '../load/setting-names.ts'
import { isObject } from '../system/text/json.ts'

/** A warning for each `TRIALS_*` variable that no experiment of the Vitest config knows. */
export async function describeUnknownNames(
  plans: Plan[],
  config: { root: string; projects?: unknown },
): Promise<string[]> {
  const env = Object.assign({}, ...plans.map((plan) => plan.env))
  const selected = plans.map(({ experiment }) => experiment)
  if (findUnknownNames(env, selected, SETTING_NAMES).length === 0) return []
  const others = await loadOthers(config, plans)
  return findUnknownNames(env, [...selected, ...others], SETTING_NAMES).map(
    ({ name, nearest }) => `${name} is not a setting, so vitest-trials ignores it. The nearest is ${nearest}.`,
  )
}

/** Vitest tells a plugin of the selected projects only, and a variable may be among another one's `choices`. */
async function loadOthers(
  { root, projects }: { root: string; projects?: unknown },
  plans: Plan[],
): Promise<ResolvedExperiment[]> {
  const { loadDefinition } = await import('../load/load.ts')
  const listed = [projects].flat().filter(isObject)
  const loading = listed.flatMap((project) => {
    const home = resolve(root, typeof project.root === 'string' ? project.root : '.')
    const files = [project.plugins].flat(4).flatMap((plugin) => experimentFileOf(plugin) ?? [])
    const isOther = (file: string): boolean =>
      plans.every((plan) => plan.file !== resolve(home, file) && plan.source !== file)
    return files.filter(isOther).map((file) => loadDefinition(file, home))
  })
  // One experiment's mistake stops no other project.
  const settled = await Promise.allSettled(loading)
  return settled.flatMap((result) => (result.status === 'fulfilled' ? result.value.experiment : []))
}

function experimentFileOf(plugin: unknown): string | undefined {
  return isObject(plugin) && plugin.name === 'vitest-trials' && isObject(plugin.api)
    ? String(plugin.api.file)
    : undefined
}
