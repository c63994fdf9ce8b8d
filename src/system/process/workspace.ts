import { mkdirSync, readdirSync, rmdirSync, unlinkSync } from 'node:fs'
import { rm } from 'node:fs/promises'
import { join } from 'node:path'
import type { Cleanups } from './cleanups.ts'
import { type Environment, pickVariables } from './environment.ts'
import type { Guard } from './guard.ts'

/** The private folders of a trial, a gate or a warm server. The agent's tools reach `workDir` alone. */
export interface Workspace {
  root: string
  workDir: string
  stateDir: string
  homeDir: string
  tempDir: string
  /** What every process in the workspace starts from. */
  env: Record<string, string>
}

const INHERITED = [
  'PATH',
  'LANG',
  'LC_ALL',
  'HTTP_PROXY',
  'HTTPS_PROXY',
  'http_proxy',
  'https_proxy',
  'NODE_EXTRA_CA_CERTS',
  'SSL_CERT_FILE',
  'SSL_CERT_DIR',
]

export function createWorkspace(guard: Guard, parent: Environment, cleanups: Cleanups): Workspace {
  const root = guard.makeDir()
  cleanups.add(() => remove(root))
  const folder = (name: string): string => {
    mkdirSync(join(root, name))
    return join(root, name)
  }
  const [homeDir, tempDir] = [folder('home'), folder('tmp')]
  return {
    root,
    workDir: folder('work'),
    stateDir: folder('state'),
    homeDir,
    tempDir,
    env: { ...inheritedFrom(parent), HOME: homeDir, TMPDIR: tempDir },
  }
}

/** Where a trial's skills lie, each in a folder of its name. Codex and Gemini CLI look there, and a shell may read it. */
export function skillsDirOf({ homeDir }: Pick<Workspace, 'homeDir'>): string {
  return join(homeDir, '.agents', 'skills')
}

/** Node's own removal makes several trips to a thread for each entry, which is most of the work on empty folders. */
async function remove(root: string): Promise<void> {
  try {
    for (const entry of readdirSync(root, { withFileTypes: true })) {
      const removeOne = entry.isDirectory() ? rmdirSync : unlinkSync
      removeOne(join(root, entry.name))
    }
    rmdirSync(root)
  } catch {
    await rm(root, { recursive: true, force: true, maxRetries: 5 })
  }
}

/** The variables that every process of a run gets. Loopback never goes through a proxy. */
export function inheritedFrom(parent: Environment): Record<string, string> {
  const noProxy = [parent.NO_PROXY ?? parent.no_proxy, '127.0.0.1', 'localhost', '[::1]'].filter(Boolean).join(',')
  return { ...pickVariables(parent, INHERITED), NO_PROXY: noProxy, no_proxy: noProxy }
}
