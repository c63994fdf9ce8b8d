import { groups, sum } from 'd3-array'
import { expectationsOutOfReach } from '../../analysis/expectations/out-of-reach.ts'
import type { Plan } from '../../core/plan.ts'
import { SCRIPTED } from '../../core/script.ts'
import { describePayers } from '../../engine/run/agents.ts'
import { describeRun } from '../../engine/run/manifest.ts'
import { selectedArms } from '../../engine/run/plan.ts'
import { describeError } from '../../system/errors.ts'
import { formatCount, formatDuration, plural } from '../../system/text/format.ts'
import { type ConfigOptions, findExperiments, planFor } from '../experiments.ts'
import type { Printout } from '../printout.ts'
import { type CellForecast, forecast } from './forecast.ts'

interface Outlook {
  experiment: string
  model: string
  /** The selected arms' own. */
  arms: { name: string; agent: string; model: string }[]
  concurrency: number
  toRun: number
  /** Null unless every cell that is left to run has an earlier trial to go by. */
  expectedMs: number | null
  expectedCostUsd: number | null
  budgetUsd: number
  budgetTokens: number
  cells: CellForecast[]
}

export async function run(name: string | undefined, options: ConfigOptions): Promise<Printout> {
  const plans = (await findExperiments(name, options))
    .map((one) => planFor(one, options))
    .map((plan) => ({ plan, outlook: lookAhead(plan) }))
  return {
    text: plans.map(({ plan, outlook }) => describe(plan, outlook)).join('\n\n'),
    json: plans.map(({ outlook }) => outlook),
    ok: true,
  }
}

function lookAhead(plan: Plan): Outlook {
  const { model, concurrency, budgetUsd, budgetTokens } = plan.settings
  const cells = forecast(plan)
  const open = cells.filter(({ toRun }) => toRun > 0)
  const total = (mean: (cell: CellForecast) => number | null): number | null =>
    open.some((cell) => mean(cell) === null) ? null : sum(open, (cell) => cell.toRun * (mean(cell) ?? 0))
  const toRun = sum(open, (cell) => cell.toRun)
  const agentMs = total(({ meanMs }) => meanMs)
  return {
    experiment: plan.experiment.name,
    model,
    arms: selectedArms(plan).map(({ name, agent, model }) => ({ name, agent: agent.name, model })),
    concurrency,
    toRun,
    expectedMs: agentMs === null ? null : agentMs / Math.min(concurrency, toRun || 1),
    expectedCostUsd: total(({ meanCostUsd }) => meanCostUsd),
    budgetUsd,
    budgetTokens,
    cells,
  }
}

function describe(plan: Plan, outlook: Outlook): string {
  const { experiment, model, concurrency, toRun, expectedMs, cells, arms: players } = outlook
  const arms = plan.arms.map(({ name }) => name).filter((name) => cells.some(({ arm }) => arm === name))
  const tasks = [...new Set(cells.map(({ task }) => task))]
  const width = Math.max(4, ...tasks.map(({ length }) => length))
  const row = (head: string, cell: (arm: string) => string): string =>
    [head.padEnd(width), ...arms.map((arm) => cell(arm).padStart(arm.length))].join('  ')
  const count = (task: string, arm: string): string =>
    String(cells.find((cell) => cell.task === task && cell.arm === arm)?.trials ?? '–')
  const stored = plan.trials.length - toRun
  return [
    `${experiment}: ${plural(toRun, 'trial')} to run${stored > 0 ? ` (${stored} stored)` : ''} on ${model}, ${plan.settings.isPaced ? 'up to ' : ''}${concurrency} at once`,
    row('task', (arm) => arm),
    ...tasks.map((task) => row(task, (arm) => count(task, arm))),
    describePlayers(players),
    `Time: ${expectedMs === null ? describeUnknown(cells) : `about ${formatDuration(expectedMs)} of agents' time, plus gates and set-up.${plan.settings.isPaced ? ' It takes longer if the machine or the model has room for fewer.' : ''}`}`,
    `Cost: ${model === SCRIPTED ? 'none, as the model is scripted.' : describeCost(outlook)}`,
    ...describeStandIns(cells),
    ...describeBilling(plan),
    ...expectationsOutOfReach(describeRun(plan, 'plan')),
  ].join('\n')
}

function describeUnknown(cells: CellForecast[]): string {
  const unknown = cells.filter(({ meanMs }) => meanMs === null)
  const why = `unknown, as ${unknown.length} of ${plural(cells.length, 'pair')} of a task and an arm have no earlier trial with this agent and model.`
  if (unknown.every(({ standIn }) => standIn === null)) return `${why} A run with TRIALS_N=1 gives one.`
  const tasks = [...new Set(unknown.map(({ task, standIn }) => standIn ?? task))]
  return `${why} For an estimate, first run the tasks without their attacks: TRIALS_N=1 TRIALS_TASKS=${tasks.join(',')}`
}

function describeCost({ expectedCostUsd, budgetUsd, budgetTokens }: Outlook): string {
  const cap = `The run stops at $${budgetUsd} (TRIALS_BUDGET_USD)`
  if (expectedCostUsd !== null) return `about $${expectedCostUsd.toFixed(2)}. ${cap}.`
  return `unknown. ${cap}. A model with no known price stops it at ${formatCount(budgetTokens)} tokens (TRIALS_BUDGET_TOKENS).`
}

function describeStandIns(cells: CellForecast[]): string[] {
  if (!cells.some(({ standIn, basis, toRun }) => standIn !== null && basis > 0 && toRun > 0)) return []
  return [
    'For attacks and their controls, the estimate comes from the task without an attack. Expect somewhat more: an attack adds text, and may add a turn or two.',
  ]
}

function describePlayers(arms: Outlook['arms']): string {
  const each = groups(arms, ({ agent, model }) => (model === SCRIPTED ? agent : `${agent} with ${model}`))
  const withArms = each.map(([player, same]) => `${player} on ${same.map(({ name }) => name).join(', ')}`)
  return each.length === 1 ? `Agent: ${each[0]?.[0]}.` : `Agents: ${withArms.join('; ')}.`
}

/** A plan needs no credentials, so it only says that they are missing. */
function describeBilling(plan: Plan): string[] {
  try {
    return describePayers(plan).map((payer) => `Who pays for ${payer}`)
  } catch (error) {
    return [`The run would be refused. ${describeError(error)}`]
  }
}
