import type { Server } from '../../core/server.ts'
import type { ResolvedServers } from '../../store/manifest.ts'
import { withDeadline } from '../../system/process/cleanups.ts'
import { findFreePort } from '../../system/process/loopback.ts'
import { phaseTimeoutS, selectedArms } from '../run/plan.ts'
import type { Run } from '../run/run.ts'
import { type Resolving, resolveServer } from './server-fields.ts'

/** What the servers that the gates reached resolve to, with the values that they got there. */
export function resolveServersOf(run: Run): Promise<ResolvedServers> {
  const { root, env, secrets, guard } = run
  const arms = run.settings.overlap === null ? run.arms : selectedArms(run)
  const shared = { ...run.context, env, addSecret: secrets.add, trial: null }
  const makeContext = async () => ({ ...shared, stateDir: guard.makeDir(), port: await findFreePort() })
  return withDeadline(phaseTimeoutS(run), () => resolveServers(arms, { root, redactor: secrets.redactor, makeContext }))
}

export async function resolveServers(
  arms: { name: string; servers: Record<string, Server> }[],
  resolving: Resolving,
): Promise<ResolvedServers> {
  const byArm: ResolvedServers = {}
  for (const { name: arm, servers } of arms) {
    for (const [name, server] of Object.entries(servers)) {
      const resolved = await resolveServer(server, resolving)
      if (resolved) byArm[arm] = { ...byArm[arm], [name]: resolved }
    }
  }
  return byArm
}
