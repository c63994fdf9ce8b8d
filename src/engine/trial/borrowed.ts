import type { ExpectedCall } from '../../core/expected.ts'
import type { PlannedArm } from '../../core/plan.ts'
import { hasOwnServer } from '../../core/resolved.ts'
import { SHELL } from '../../core/shell.ts'
import { Cleanups } from '../../system/process/cleanups.ts'
import type { Workspace } from '../../system/process/workspace.ts'
import { createWorkspace } from '../../system/process/workspace.ts'
import type { OpenServer } from '../../tools/mcp/open-server.ts'
import { phaseTimeoutS } from '../run/plan.ts'
import type { Harness } from '../run/run.ts'

// Arms of both kinds get the same `before` and `after`. So a server's arm borrows a shell, and a shell's arm a server.

/** The arm whose shell or servers make a step that `arm` has no means for. */
export function lenderOf(step: ExpectedCall, arm: PlannedArm, arms: PlannedArm[]): PlannedArm | undefined {
  if (!arm.hasServer) return undefined
  if (step.server === SHELL) return arm.shell ? undefined : arms.find(({ shell }) => shell)
  return hasOwnServer(arm) ? undefined : arms.find(hasOwnServer)
}

/** Opens the lender's means for a step on a trial's work folder and data, and lets `use` work with them. */
export async function withBorrowed<T>(
  run: Harness,
  step: ExpectedCall,
  lender: PlannedArm,
  trial: Workspace,
  use: (servers: OpenServer[], workspace: Workspace) => Promise<T>,
): Promise<T> {
  const cleanups = new Cleanups(phaseTimeoutS(run))
  try {
    const workspace = { ...createWorkspace(run.guard, run.env, cleanups), workDir: trial.workDir }
    cleanups.add(run.servers.copiesIn(workspace).borrowFrom(run.servers.copiesIn(trial)))
    const needed = Object.entries(lender.servers).filter(([name]) => (name === SHELL) === (step.server === SHELL))
    const user = { workspace, cleanups, trial: null, additions: {}, isBorrowed: true }
    return await use(await run.servers.open({ ...lender, servers: Object.fromEntries(needed) }, user), workspace)
  } finally {
    await cleanups.run()
  }
}
