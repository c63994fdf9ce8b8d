import type { ExpectedCall } from '../../core/expected.ts'

/** What one trial did to its servers. */
export interface Footprint {
  task: string
  calls: (ExpectedCall & { text?: string })[]
  changedItsCopy: boolean
}
