import type { Plan } from '../../core/plan.ts'
import { SCRIPTED } from '../../core/script.ts'

/** The user's variables that change what a live model is asked. Of all arms, so that jobs which each run one agree. */
export function modelSettingsOf({ arms, env }: Plan): Record<string, string> {
  const live = arms.filter(({ model }) => model !== SCRIPTED)
  return Object.fromEntries(live.flatMap(({ agent }) => Object.entries(agent.modelSettings?.(env) ?? {})))
}

/** A line, if there are any. */
export function describeModelSettings(plan: Plan): string[] {
  const settings = Object.entries(modelSettingsOf(plan)).map(([name, value]) => `${name}=${value}`)
  return settings.length === 0 ? [] : [`Model settings from your environment: ${settings.join(', ')}`]
}
