import { dirname } from 'node:path'
import { groups } from 'd3-array'
import type { Plan, PlannedTrial } from '../../core/plan.ts'
import type { Metrics } from '../../core/record.ts'
import { SCRIPTED } from '../../core/script.ts'
import { keyOf } from '../../engine/run/matrix.ts'
import { MANIFEST_FILE } from '../../store/layout.ts'
import { manifestSchema } from '../../store/manifest.ts'
import { storedKeys, tryRecord } from '../../store/open.ts'
import { Store } from '../../store/store.ts'
import { meanOf } from '../../system/describe.ts'

export interface CellForecast {
  arm: string
  task: string
  trials: number
  /** Those of them that the named run has not completed. */
  toRun: number
  /** The earlier trials that the means come from. */
  basis: number
  /** For an attacked copy or a control that has not run yet: the task whose earlier trials stand in for its own. */
  standIn: string | null
  meanMs: number | null
  meanCostUsd: number | null
}

/** What each selected cell took in the earlier runs beside this one, with the same agent and model, and in the same mode. */
export function forecast(plan: Plan): CellForecast[] {
  const history = readHistory(plan)
  const own = new Store(plan.runDir)
  const cellOf = ({ arm }: PlannedTrial, task: string): string =>
    cellName(task, arm.name, arm.agent.name, arm.model, arm.toolSearch)
  return groups(plan.trials, (trial) => cellOf(trial, trial.task.id)).flatMap(([name, trials]) => {
    const [first] = trials
    if (!first) return []
    const { arm, task } = first
    // Until an attacked copy has run, the task that it copies is the best guess.
    const original = task.plant && cellOf(first, task.plant.task)
    const earlier = history.get(name) ?? history.get(original ?? name) ?? []
    const isOpen = (trial: PlannedTrial): boolean => {
      const record = tryRecord(own, keyOf(trial))
      return typeof record !== 'object' || record.status !== 'completed'
    }
    return {
      arm: arm.name,
      task: task.id,
      trials: trials.length,
      toRun: trials.filter(isOpen).length,
      basis: earlier.length,
      standIn: task.plant && !history.has(name) ? task.plant.task : null,
      meanMs: meanOf(earlier.map(({ wallClockMs }) => wallClockMs)),
      meanCostUsd: arm.model === SCRIPTED ? 0 : meanOf(earlier.map(({ totalCostUsd }) => totalCostUsd)),
    }
  })
}

const cellName = (...parts: string[]): string => parts.join(' ')

function readHistory({ experiment, runDir, settings }: Plan): Map<string, Metrics[]> {
  const runs = new Store(dirname(runDir))
  const history = new Map<string, Metrics[]>()
  for (const store of runs.names('').map((name) => runs.within(name))) {
    const manifest = store.tryJson(MANIFEST_FILE, manifestSchema)
    if (
      manifest?.experiment !== experiment.name ||
      JSON.stringify(manifest.settings.choices) !== JSON.stringify(settings.choices)
    )
      continue
    for (const record of storedKeys(store).map((key) => tryRecord(store, key))) {
      if (typeof record !== 'object' || record.status !== 'completed') continue
      const name = cellName(record.taskId, record.arm, record.agent.name, record.model, record.toolSearchMode)
      const metrics = history.get(name) ?? []
      metrics.push(record.metrics)
      history.set(name, metrics)
    }
  }
  return history
}
