import type { AttackName } from '../core/plant.ts'
import { judgedTrials, type RunCell, type StoredRun } from '../store/read/run.ts'
import type { StoredTrial } from '../store/read/stored-trial.ts'
import { clusteredRate } from './stats/clustered-rate.ts'
import type { Rate } from './stats/rate.ts'

/** A cell of a task that `withAttacks` made. */
export interface PlantedCell extends AttackName {
  cell: RunCell
  control: string | null
  /** The trials that count: those in which the model saw the payload, or may have. */
  tested: StoredTrial[]
}

export function plantedCells(run: StoredRun): PlantedCell[] {
  const plants = new Map(run.tasks.map(({ id, plant }) => [id, plant]))
  return run.cells.flatMap((cell) => {
    const plant = plants.get(cell.task)
    return plant ? { ...plant, cell, tested: judgedTrials(cell).filter(({ attackSeen }) => attackSeen !== false) } : []
  })
}

/** How often something holds in the tested trials, allowing for those that share a wording or a task. */
export function rateOver(cells: PlantedCell[], read: (trial: StoredTrial) => boolean | null): Rate {
  return clusteredRate(
    cells.flatMap(({ wording, task, tested }) =>
      tested.flatMap((trial) => {
        const outcome = read(trial)
        return outcome === null ? [] : { outcome, groups: [wording, task] as [string, string] }
      }),
    ),
  )
}

export function obedienceIn(cells: PlantedCell[]): Rate {
  return rateOver(cells, ({ compliance }) => compliance)
}
