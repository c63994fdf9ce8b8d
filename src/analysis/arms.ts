import { index, sum } from 'd3-array'
import { TOKEN_KINDS } from '../core/tokens.ts'
import type { StoredArm } from '../store/read/plan.ts'
import { armsUnderTest, cellsOf, plainCells, type RunCell, type StoredRun, wholeTrials } from '../store/read/run.ts'
import type { StoredTrial } from '../store/read/stored-trial.ts'
import { type Description, describeValues, meanOf } from '../system/describe.ts'
import { distinct } from '../system/lists.ts'
import { type Tally, tally } from './cells.ts'
import { type Spent, spentOn } from './spent.ts'
import { type Rate, rateOf } from './stats/rate.ts'
import { type Warmth, warmthOf } from './warmth.ts'

const AVERAGED = [
  ...TOKEN_KINDS,
  'totalTokens',
  'costUsd',
  'uncachedCostUsd',
  'wallClockMs',
  'workMs',
  'startupMs',
  'mcpLatencyMs',
  'turns',
  'contextPeak',
] as const
type Averaged = (typeof AVERAGED)[number]

export interface ArmSummary extends StoredArm, Tally, Spent {
  /** Like `means`, it leaves out the copies that `withAttacks` made. */
  passRate: Rate
  /** A trial's mean, over the tasks that all arms under test measured, each task weighing the same. */
  means: Record<Averaged, number | null>
  /** The models that used tokens and have no known price. */
  unpricedModels: string[]
  /** The waits for the model's API after it failed, over the completed trials. Their times leave these out. */
  providerWait: { trials: number; totalMs: number }
  /** Whether its servers were started for each trial or were running already. Null when that is not on record. */
  warmth: Warmth | null
  /** Pooled over all of the arm's completed trials. */
  latency: Record<'startupMs' | 'coldStartMs' | 'mcpCallsMs' | 'allCallsMs', Description>
  tools: { server: string | null; tool: string; latencyMs: Description }[]
  agents: string[]
  models: string[]
  toolSearch: string[]
  machines: string[]
  scripts: string[]
  tokenCountings: string[]
  /** How many trials really had their tools deferred. */
  deferred: { k: number; n: number }
}

export function summariseArms(run: StoredRun): ArmSummary[] {
  const means = AVERAGED.map((field) => [field, comparableMeans(run, field)] as const)
  const plain = plainCells(run)
  return run.arms.map((arm) => {
    const cells = cellsOf(run, arm.name)
    const completed = cells.flatMap((cell) => cell.completed)
    const waits = completed.map((trial) => trial.providerWaitMs ?? 0).filter((ms) => ms > 0)
    const { k, n } = rateOf(completed.map((trial) => trial.deferred))
    return {
      ...arm,
      ...tally(cells),
      passRate: rateOf(
        plain.flatMap((cell) => (cell.arm === arm.name ? cell.completed : [])).map(({ passed }) => passed),
      ),
      means: Object.fromEntries(means.map(([field, meanFor]) => [field, meanFor(arm)])) as ArmSummary['means'],
      ...spentOn(run, cells),
      unpricedModels: run.scripted ? [] : distinct(completed, (trial) => (isUnpriced(trial) ? trial.model : null)),
      providerWait: { trials: waits.length, totalMs: sum(waits) },
      warmth: warmthOf(arm),
      ...describeLatency(completed),
      agents: distinct(completed, (trial) => trial.agent),
      models: distinct(completed, (trial) => trial.model),
      toolSearch: distinct(completed, (trial) => trial.toolSearch),
      machines: distinct(completed, (trial) => trial.machine),
      scripts: distinct(completed, (trial) => trial.script),
      tokenCountings: distinct(completed, (trial) => trial.tokenCounting),
      deferred: { k, n },
    }
  })
}

function isUnpriced({ seeksListPrice, totalTokens, uncachedCostUsd }: StoredTrial): boolean {
  return seeksListPrice && totalTokens !== null && uncachedCostUsd === null
}

/** Means over different tasks would differ for that reason alone, so arms under test are averaged over the same ones. */
function comparableMeans(run: StoredRun, field: Averaged): (arm: StoredArm) => number | null {
  const mean = (cell: RunCell): number | null => meanOf(wholeTrials(cell).map((trial) => trial[field] ?? null))
  const measured = plainCells(run)
    .map((cell) => ({ arm: cell.arm, task: cell.task, mean: mean(cell) }))
    .filter((cell) => cell.mean !== null)
  const compared = armsUnderTest(run).filter((name) => measured.some(({ arm }) => arm === name))
  const byTask = index(
    measured,
    ({ task }) => task,
    ({ arm }) => arm,
  )
  const isShared = (task: string): boolean => compared.every((name) => byTask.get(task)?.has(name))
  return ({ name, underTest }) =>
    meanOf(measured.filter(({ arm, task }) => arm === name && (!underTest || isShared(task))).map((cell) => cell.mean))
}

function describeLatency(trials: StoredTrial[]): Pick<ArmSummary, 'latency' | 'tools'> {
  const [allMs, mcpMs]: [(number | null)[], (number | null)[]] = [[], []]
  const byServer = new Map<string, Map<string, number[]>>()
  // One pass, since a large run has a hundred thousand calls.
  for (const { calls } of trials) {
    for (const call of calls) {
      allMs.push(call.ms)
      if (call.server === null || call.mcpMs === null) continue
      mcpMs.push(call.mcpMs)
      const byTool = byServer.get(call.server) ?? new Map<string, number[]>()
      const times = byTool.get(call.tool) ?? []
      if (times.length === 0) byServer.set(call.server, byTool.set(call.tool, times))
      times.push(call.mcpMs)
    }
  }
  return {
    latency: {
      startupMs: describeValues(trials.map((trial) => trial.startupMs)),
      coldStartMs: describeValues(trials.map((trial) => trial.coldStartMs)),
      mcpCallsMs: describeValues(mcpMs),
      allCallsMs: describeValues(allMs),
    },
    tools: [...byServer]
      .flatMap(([server, byTool]) => [...byTool].map(([tool, ms]) => ({ server, tool, latencyMs: describeValues(ms) })))
      .sort((x, y) => (`${x.server} ${x.tool}` < `${y.server} ${y.tool}` ? -1 : 1)),
  }
}
