import { homedir } from 'node:os'
import { join } from 'node:path'
import type { Stage } from '../../core/plan.ts'
import type { StdioConfig } from '../../core/server.ts'
import type { ServerAdditions } from '../../core/task.ts'
import type { Cleanups } from '../../system/process/cleanups.ts'
import type { Guard } from '../../system/process/guard.ts'
import type { Workspace } from '../../system/process/workspace.ts'
import { writingOnlyIn } from '../shell/bubblewrap.ts'
import { LAUNCHER_CACHES, resolveCommand, resolveFolder, withLauncherHome } from './config.ts'
import type { Copies, Placed } from './data/copies.ts'
import type { OpenServer } from './open-server.ts'
import { findUncopied } from './reality.ts'

/** A server's command, as it is started for one trial or gate. */
export type Given = Placed & Pick<OpenServer, 'roots' | 'uncopied'>

interface Use {
  label: string
  /** Its data is also a shell's. */
  isAfterShell: boolean
  additions: ServerAdditions
}

interface Means {
  stage: Pick<Stage, 'dir' | 'env'>
  guard: Guard
  copies: Copies
  workspace: Workspace
  cleanups: Cleanups
}

/** Resolves a server's command, gives it its data, and books its teardown before it can be started. */
export async function prepareServer(
  config: StdioConfig,
  { label, isAfterShell, additions }: Use,
  { stage: { dir, env: parent }, guard, copies, workspace, cleanups }: Means,
): Promise<Given> {
  const resolved = withLauncherHome(resolveCommand(config, additions, dir), parent)
  if (config.teardown) {
    const [command, ...args] = config.teardown
    const env = { ...workspace.env, ...resolved.env }
    cleanups.add(guard.defer({ ...resolveCommand({ command, args, env }, {}, dir), cwd: workspace.root }))
  }
  const placed = { ...resolved, cwd: resolveFolder(config, label, dir) }
  const { data, writes } = config
  const place = { dir, ours: guard.tempDir, home: parent.HOME ?? homedir() }
  const uncopied = data && writes !== 'allow' ? findUncopied(data, placed, place, label) : []
  if (!data?.length) return { ...placed, roots: [], uncopied }
  const given = { ...(await copies.give(data, placed, label)), uncopied }
  const writable = [workspace.root, workspace.workDir, ...LAUNCHER_CACHES.map((folder) => join(place.home, folder))]
  return isAfterShell && writes !== 'allow' ? writingOnlyIn(writable, given) : given
}
