import { group, sum } from 'd3-array'
import { INSTRUCTIONS } from '../engine/gates/definitions.ts'
import { armsUnderTest, cellsOf, type StoredRun, wholeTrials } from '../store/read/run.ts'
import type { StoredTrial } from '../store/read/stored-trial.ts'
import { toolLabel } from '../tools/mcp/surface.ts'
import type { ToolDefinition } from '../tools/mcp/tool-changes.ts'
import { bearingOn } from './comparisons.ts'

const PARTS = ['definitions', 'results', 'arguments'] as const

/** Means for one trial. */
export interface ToolUse extends Record<(typeof PARTS)[number] | 'tokens' | 'calls' | 'ms', number> {
  tool: string
}

/** Where an arm's tokens went, by estimate. Means for one trial, over the tasks that all arms under test ran. */
export interface ArmTokenUse extends Record<(typeof PARTS)[number], number> {
  arm: string
  /** As the model's provider, or the scripted model, counted. */
  totalTokens: number
  requests: number
  /** The dearest first. */
  tools: ToolUse[]
}

export function summariseTokenUse(run: StoredRun, byArm: Map<string, ToolDefinition[]>): ArmTokenUse[] {
  const arms = armsUnderTest(run)
    .map((arm) => {
      const trials = cellsOf(run, arm)
        .flatMap(wholeTrials)
        .filter(({ tokenUse, totalTokens }) => tokenUse && totalTokens !== null)
      return { arm, byTask: group(trials, ({ taskId }) => taskId) }
    })
    .filter(({ arm, byTask }) => byTask.size > 0 && byArm.has(arm))
  const tasks = bearingOn('totalTokens', run.tasks)
    .map(({ id }) => id)
    .filter((id) => arms.every(({ byTask }) => byTask.has(id)))
  if (tasks.length === 0) return []
  return arms.map(({ arm, byTask }) => {
    const weighted = tasks.flatMap((id) => {
      const trials = byTask.get(id) ?? []
      return trials.map((trial) => ({ trial, weight: 1 / (trials.length * tasks.length) }))
    })
    return { arm, ...addUp(weighted, byArm.get(arm) ?? [], run.experiment) }
  })
}

function addUp(
  trials: { trial: StoredTrial; weight: number }[],
  definitions: ToolDefinition[],
  experiment: string,
): Omit<ArmTokenUse, 'arm'> {
  const mean = (read: (trial: StoredTrial) => number | null | undefined): number =>
    sum(trials, ({ trial, weight }) => weight * (read(trial) ?? 0))
  const requests = mean(({ tokenUse }) => tokenUse?.requests)
  // A deferred definition is in no request until a search loads it.
  const direct = mean(({ tokenUse, deferred }) => (deferred ? 0 : tokenUse?.requests))
  const sizes = new Map(definitions.map(({ label, tokens }) => [label, tokens]))
  const rows = new Map<string, ToolUse>()
  const rowOf = (tool: string): ToolUse => {
    const definitions = (sizes.get(tool) ?? 0) * (tool.endsWith(INSTRUCTIONS) ? requests : direct)
    const row = rows.get(tool) ?? { tool, definitions, results: 0, arguments: 0, tokens: 0, calls: 0, ms: 0 }
    rows.set(tool, row)
    return row
  }
  for (const { label } of definitions) rowOf(label)
  for (const { trial, weight } of trials) {
    for (const use of trial.tokenUse?.tools ?? []) {
      const row = rowOf(toolLabel(use, experiment))
      row.results += weight * use.results
      row.arguments += weight * use.arguments
      if (trial.deferred) row.definitions += weight * use.loadedIn * (sizes.get(row.tool) ?? 0)
    }
    for (const call of trial.calls) {
      const row = rowOf(toolLabel(call, experiment))
      row.calls += weight
      row.ms += weight * (call.mcpMs ?? 0)
    }
  }
  const tools = [...rows.values()].map((row) => ({ ...row, tokens: sum(PARTS, (part) => row[part]) }))
  return {
    requests,
    totalTokens: mean(({ totalTokens }) => totalTokens),
    definitions: sum(tools, (row) => row.definitions),
    results: sum(tools, (row) => row.results),
    arguments: sum(tools, (row) => row.arguments),
    tools: tools
      .filter(({ tokens, calls }) => tokens + calls > 0)
      .sort((x, y) => y.tokens - x.tokens || (x.tool < y.tool ? -1 : 1)),
  }
}
