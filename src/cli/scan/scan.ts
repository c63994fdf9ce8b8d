import type { Store } from '../../store/store.ts'
import { shareOut } from '../pool/pool.ts'
import type { Known } from './known.ts'
import type { Leak } from './share.ts'

export interface Scan {
  files: number
  /** The secrets whose values are known, and so could be looked for. */
  known: string[]
  findings: Leak[]
}

/** Looks in every file for token-shaped strings, private keys, and the known secrets. */
export async function scanFolder(store: Store, secrets: Known['secrets']): Promise<Scan> {
  const paths = store.list('')
  const findings = await shareOut('scanShare', { dir: store.dir, secrets, items: paths })
  return {
    files: paths.length,
    known: [...new Set(secrets.map(({ name }) => name))],
    findings: findings.flat().sort((x, y) => Number(x.file > y.file) - Number(x.file < y.file)),
  }
}

export function describeLeak({ file, line, secret }: Leak): string {
  return line === null ? `${file}: ${secret}, in the file's name` : `${file}:${line}: ${secret}`
}
