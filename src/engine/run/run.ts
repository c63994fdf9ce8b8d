import type { Plan } from '../../core/plan.ts'
import type { RunContext } from '../../core/service.ts'
import type { Ledger } from '../../store/ledger.ts'
import type { Guard } from '../../system/process/guard.ts'
import type { LoadMeter } from '../../system/process/load.ts'
import type { Servers } from '../../tools/mcp/servers.ts'
import type { Tap } from '../../tools/mcp/tap/tap.ts'
import type { Secrets } from './secrets.ts'
import type { Note } from './services.ts'

/** A plan under way: all that one job's gates and trials share. */
export interface Run extends Plan {
  job: string
  /** Aborts the job's agents. */
  signal: AbortSignal
  guard: Guard
  tap: Tap
  load: LoadMeter
  secrets: Secrets
  /** What the definition's functions get. */
  context: RunContext
  notes: Note[]
  servers: Servers
  ledger: Ledger
  /** By agent, where its check or its start has said. */
  agentVersions: Record<string, string>
}
