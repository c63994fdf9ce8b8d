import type { Seat } from '../../agents/run-agent.ts'
import type { PlannedTrial } from '../../core/plan.ts'
import type { Store } from '../../store/store.ts'
import type { Surface } from '../../tools/mcp/surface.ts'
import type { Plays } from '../replay/plays.ts'

/** One trial, with all that is its own. */
export interface Trial extends PlannedTrial {
  surface: Surface
  /** Where its record goes. */
  store: Store
  /** In a replay: what its earlier plays have shown. */
  plays?: Plays
  seat?: Seat
}
