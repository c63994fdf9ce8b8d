import { resolve } from 'node:path'
import type { Plan } from '../core/plan.ts'
import type { ResolvedExperiment } from '../core/resolved.ts'
import { SETTING_NAMES } from '../load/request.ts'
import { findUnknownNames } from '../load/setting-names.ts'
import { findPlugins } from './listed.ts'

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
  const loading = (await findPlugins({ test: { projects } }, root))
    .filter(({ file, root: home }) => plans.every((plan) => plan.file !== resolve(home, file) && plan.source !== file))
    .map((other) => loadDefinition(other.file, other.root))
  // One experiment's mistake stops no other project.
  const settled = await Promise.allSettled(loading)
  return settled.flatMap((result) => (result.status === 'fulfilled' ? result.value.experiment : []))
}
