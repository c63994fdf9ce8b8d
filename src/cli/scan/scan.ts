import { modelSecretNames } from '../../agents/registry.ts'
import { MANIFEST_FILE } from '../../store/layout.ts'
import { manifestSchema } from '../../store/manifest.ts'
import type { Store } from '../../store/store.ts'
import { type Environment, pickVariables } from '../../system/process/environment.ts'
import { shareOut } from '../pool/pool.ts'
import type { Leak } from './share.ts'

export interface Scan {
  files: number
  /** The secrets whose values the environment had, and so could be looked for. */
  known: string[]
  findings: Leak[]
}

/** Looks in every file for token-shaped strings, private keys, and the values that the run's secrets have in `env`. */
export async function scanFolder(store: Store, env: Environment): Promise<Scan> {
  const declared = store.tryJson(MANIFEST_FILE, manifestSchema)?.secrets ?? []
  const secrets = pickVariables(env, [...declared, ...modelSecretNames()])
  const paths = store.list('')
  const findings = await shareOut('scanShare', { dir: store.dir, secrets, items: paths })
  return {
    files: paths.length,
    known: Object.keys(secrets),
    findings: findings.flat().sort((x, y) => Number(x.file > y.file) - Number(x.file < y.file)),
  }
}

export function describeLeak({ file, line, secret }: Leak): string {
  return line === null ? `${file}: ${secret}, in the file's name` : `${file}:${line}: ${secret}`
}
