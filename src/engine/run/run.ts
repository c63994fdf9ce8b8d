import type { SharedBudget } from '../../agents/spending.ts'
import type { Plan, Stage } from '../../core/plan.ts'
import type { RunContext } from '../../core/service.ts'
import type { Ledger } from '../../store/ledger.ts'
import type { Guard } from '../../system/process/guard.ts'
import type { LoadMeter } from '../../system/process/load.ts'
import type { Servers } from '../../tools/mcp/servers.ts'
import type { Tap } from '../../tools/mcp/tap/tap.ts'
import type { Secrets } from './secrets.ts'
import type { Note } from './services.ts'

/** What has been started for a stage: all that its agents and servers share. */
export interface Harness extends Stage {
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
  /** Once trials may start. */
  budget?: SharedBudget
  /** By agent, where its check or its start has said. */
  agentVersions: Record<string, string>
}

/** A plan under way. */
export interface Run extends Harness, Plan {}
