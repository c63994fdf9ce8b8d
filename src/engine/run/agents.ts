import type { Plan, PlannedArm } from '../../core/plan.ts'
import { SCRIPTED } from '../../core/script.ts'
import { describeError, UsageError } from '../../system/errors.ts'
import type { Awaitable } from '../../system/process/awaitable.ts'
import { withDeadline } from '../../system/process/cleanups.ts'
import { requireProcessGroups } from '../../system/process/platform.ts'
import { listSome } from '../../system/text/format.ts'
import { describeThrow } from '../../system/thrown-at.ts'
import { phaseTimeoutS, selectedArms } from './plan.ts'

/** Refuses what the selected arms' agents cannot do, and runs their checks. Returns the versions that those gave. */
export async function checkAgents(plan: Plan): Promise<Record<string, string>> {
  const versions = await checkPrograms(plan)
  describePayers(plan)
  return versions
}

/** Who is billed, for each agent with a live model that says so. It throws where one has no credentials. */
export function describePayers(plan: Plan): string[] {
  const payers = selectedArms(plan).flatMap(({ agent, model }) => {
    if (model === SCRIPTED || !agent.payer) return []
    try {
      return `${model} on ${agent.name}: ${agent.payer({ env: plan.env, root: plan.root, model })}`
    } catch (error) {
      throw new UsageError(`Agent "${agent.name}" cannot reach ${model}. ${describeError(error)}`)
    }
  })
  return [...new Set(payers)]
}

/** All of `checkAgents` but the credentials. */
export async function checkPrograms(plan: Plan): Promise<Record<string, string>> {
  requireProcessGroups()
  const arms = selectedArms(plan)
  const problems = arms.flatMap((arm) =>
    findUnsupported(arm, plan).map((problem) => `Arm "${arm.name}": agent "${arm.agent.name}" ${problem}`),
  )
  if (problems.length > 0) throw new UsageError(problems.join('\n'))

  const versions: Record<string, string> = {}
  for (const agent of new Set(arms.map(({ agent }) => agent))) {
    const models = arms.flatMap((arm) => (arm.agent === agent && arm.model !== SCRIPTED ? arm.model : []))
    const check = (): Awaitable<{ version?: string }> => agent.check?.({ env: plan.env, root: plan.root, models }) ?? {}
    const found = await withDeadline(phaseTimeoutS(plan), check).catch((error) => {
      throw error instanceof UsageError
        ? error
        : new UsageError(`Agent "${agent.name}" cannot run. ${describeThrow(error)}`)
    })
    if (found?.version) versions[agent.name] = found.version
  }
  return versions
}

function findUnsupported(arm: PlannedArm, { request, experiment, trials }: Plan): string[] {
  const { supports = {}, scripted } = arm.agent
  const talks = new Set(
    trials.flatMap(({ arm: { name }, task }) =>
      name === arm.name && task.followUps ? (task.plant?.task ?? task.id) : [],
    ),
  )
  const lacking = arm.builtIns.filter((tool) => !supports.builtIns?.includes(tool))
  const { budgetUsd, trialBudgetUsd, budgetTokens } = { ...experiment.defaults, ...request }
  const isCapped = [budgetUsd, trialBudgetUsd, budgetTokens].some(Boolean)
  return [
    arm.model === SCRIPTED &&
      !scripted &&
      'cannot play scripts, as it has no "scripted" field. Add one, or name a live model in TRIALS_MODEL.',
    arm.systemPrompt !== undefined &&
      !supports.systemPrompt &&
      "takes no system prompt. Remove the arm's systemPrompt, or declare supports.systemPrompt.",
    arm.toolSearch !== 'false' &&
      !supports.toolSearch &&
      `has no tool search that can be set, and the mode is "${arm.toolSearch}". Give the arm toolSearch: 'false'.`,
    arm.skills !== undefined &&
      !supports.skills &&
      "takes no skills. Remove the arm's skills, or give the model the context's and declare supports.skills.",
    arm.skills !== undefined &&
      supports.skills === 'by shell' &&
      !arm.shell &&
      'reads a skill with a shell, and the arm has none. Add shell: { commands: [cat] }, or use another agent.',
    talks.size > 0 &&
      !supports.followUps &&
      `takes no followUps, which are in ${listSome([...talks])}. Use another agent, or keep such a task off this arm with its applicableArms.`,
    lacking.length > 0 && `has no built-in ${lacking.join(' or ')}. Take it out of the arm's builtIns.`,
    arm.model !== SCRIPTED &&
      isCapped &&
      !supports.budget &&
      'reports no usage, so it cannot keep to a budget. Unset the budget, and limit the run with TRIALS_N.',
  ].filter((problem) => problem !== false)
}
