import { relative } from 'node:path'
import type { PlannedArm } from '../../core/plan.ts'
import type { Fingerprint, ResolvedServers } from '../../store/manifest.ts'
import { withDeadline } from '../../system/process/cleanups.ts'
import { findFreePort } from '../../system/process/loopback.ts'
import { phaseTimeoutS, selectedArms } from '../run/plan.ts'
import type { Run } from '../run/run.ts'
import { hashFiles } from './fingerprint.ts'
import type { Resolving } from './server-fields.ts'
import { resolveServer } from './server-fields.ts'
import { pathRemover } from './volatile.ts'

interface Resolutions {
  resolved: ResolvedServers
  serverFiles: Fingerprint['serverFiles']
  /** The paths of those that a server may write, by their keys there. */
  writable: Map<string, string>
}

/** What the servers that the gates reached resolve to, with the values that they got there. */
export function resolveServersOf(run: Run): Promise<Resolutions> {
  const { root, dir, env, secrets, guard } = run
  const arms = run.settings.overlap === undefined ? run.arms : selectedArms(run)
  const shared = { ...run.context, env, addSecret: secrets.add, findSecrets: secrets.findSecrets, trial: null }
  const makeContext = async () => ({ ...shared, stateDir: guard.makeDir(), port: await findFreePort() })
  return withDeadline(phaseTimeoutS(run), () =>
    resolveServers(arms, { root, dir, redactor: secrets.redactor, makeContext }),
  )
}

export async function resolveServers(
  arms: Pick<PlannedArm, 'name' | 'servers'>[],
  resolving: Resolving,
): Promise<Resolutions> {
  const { root } = resolving
  const withoutPaths = pathRemover(root)
  const keyOf = (path: string): string => (path.startsWith(`${root}/`) ? relative(root, path) : withoutPaths(path))
  const found: Resolutions = { resolved: {}, serverFiles: {}, writable: new Map() }
  for (const { name: arm, servers } of arms) {
    for (const [name, server] of Object.entries(servers)) {
      const one = await resolveServer(server, resolving)
      if (!one) continue
      found.resolved[arm] = { ...found.resolved[arm], [name]: one.fields }
      // What is in a temp folder was made for this job.
      const files = one.files.filter(({ path }) => keyOf(path) !== 'TEMP')
      found.serverFiles[arm] = { ...found.serverFiles[arm], ...hashFiles(files.map(({ path }) => [keyOf(path), path])) }
      for (const { path, mayBeOutput } of files) if (mayBeOutput) found.writable.set(keyOf(path), path)
    }
  }
  return found
}
