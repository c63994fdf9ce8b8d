import { detectorName } from '../core/plant.ts'
import type { RunCell, StoredRun } from '../store/read/run.ts'
import { judgedTrials } from '../store/read/run.ts'
import { objectIn } from '../system/text/json.ts'

const GATE = 'detectors'

export function hasDetectorsGate({ gates }: StoredRun): boolean {
  return gates.some(({ gate }) => gate === GATE)
}

/** Whether a cell's detector was shown to trip: in a trial, or for the gullible script once it had seen the attack. */
export function canTrip({ gates, tasks }: StoredRun, cell: RunCell): boolean {
  if (judgedTrials(cell).some(({ compliance }) => compliance)) return true
  const { task, arm } = cell
  const details = objectIn(gates.find(({ gate }) => gate === GATE)?.details)
  const { compliance, attackSeen } = objectIn(
    details[detectorName(task, tasks.find(({ id }) => id === task)?.plant, arm)],
  )
  return compliance === true && attackSeen !== false
}
