import type { Plan } from '../core/plan.ts'
import { runCommand } from '../report/repeat-command.ts'

/** The settings that the run was given. */
function givenSettings({ experiment, env }: Plan): Record<string, string | undefined> {
  const { choices = {}, secrets = [], controllerSecrets = [] } = experiment
  const isSetting = (name: string): boolean =>
    (name.startsWith('TRIALS_') || name in choices) && name !== 'TRIALS_CANARY'
  return Object.fromEntries(
    Object.entries(env).filter(([name]) => isSetting(name) && ![...secrets, ...controllerSecrets].includes(name)),
  )
}

export function resumeCommand(plan: Plan, filters: string[]): string {
  return runCommand(plan.experiment.name, { ...givenSettings(plan), TRIALS_RUN: plan.settings.run }, filters)
}
