import { mkdirSync } from 'node:fs'
import { rm } from 'node:fs/promises'
import { join } from 'node:path'
import { type Environment, pickVariables } from '../config/environment.ts'
import type { Cleanups } from './cleanups.ts'
import type { Guard } from './guard.ts'

/** The private folders of a trial, a gate or a warm server. The agent's tools reach `workDir` alone. */
export interface Workspace {
  root: string
  workDir: string
  stateDir: string
  homeDir: string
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
  cleanups.add(() => rm(root, { recursive: true, force: true, maxRetries: 5 }))
  const folder = (name: string): string => {
    mkdirSync(join(root, name))
    return join(root, name)
  }
  const homeDir = folder('home')
  const noProxy = [parent.NO_PROXY ?? parent.no_proxy, '127.0.0.1', 'localhost'].filter(Boolean).join(',')
  return {
    root,
    workDir: folder('work'),
    stateDir: folder('state'),
    homeDir,
    env: {
      ...pickVariables(parent, INHERITED),
      HOME: homeDir,
      TMPDIR: folder('tmp'),
      NO_PROXY: noProxy,
      no_proxy: noProxy,
    },
  }
}
