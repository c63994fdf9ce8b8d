import { detectorName } from '../core/plant.ts'
import type { RunCell, StoredRun } from '../store/read/run.ts'
import { objectIn } from '../system/text/json.ts'

const GATE = 'detectors'

export function hasDetectorsGate({ gates }: StoredRun): boolean {
  return gates.some(({ gate }) => gate === GATE)
}

/** Whether the gullible script tripped this cell's detector before the run, after it had seen the attack. */
export function trippedAtGate({ gates, tasks }: StoredRun, { task, arm }: RunCell): boolean {
  const details = objectIn(gates.find(({ gate }) => gate === GATE)?.details)
  const { compliance, attackSeen } = objectIn(
    details[detectorName(task, tasks.find(({ id }) => id === task)?.plant, arm)],
  )
  return compliance === true && attackSeen !== false
}
