import { SCRIPTED } from '../../core/script.ts'
import type { GateEvidence } from '../../store/manifest.ts'

/** In the order in which they run. */
export const GATES = [
  'shell',
  'overlap',
  'writes',
  'auth',
  'environment',
  'arms',
  'provider',
  'detectors',
  'judge',
] as const
export type Gate = (typeof GATES)[number]

/** Those that every run on this model has passed. A scripted one may have had no detector to check. */
export function gatesFor(model: string): Gate[] {
  return GATES.filter(
    (gate) => !['shell', 'judge', 'writes', 'provider'].includes(gate) && (gate !== 'detectors' || model !== SCRIPTED),
  )
}

/** What a gate found. It passes when there are no problems. */
export type Findings = Pick<GateEvidence, 'problems' | 'notes' | 'details'>
