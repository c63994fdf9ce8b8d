import { MODEL_SECRETS } from '../agent/credentials.ts'
import type { Environment } from '../experiment/environment.ts'
import { pickVariables } from '../experiment/environment.ts'
import { MANIFEST_FILE } from '../store/layout.ts'
import { manifestSchema } from '../store/manifest.ts'
import { markersIn, Redactor } from '../store/redactor.ts'
import { Store } from '../store/store.ts'
import { shareOut } from './parallel.ts'

/** Where a secret is. It never holds the value. */
export interface Leak {
  file: string
  /** Null when the secret is in the file's name. */
  line: number | null
  /** The variable whose value it is, or `a token-shaped string`. */
  secret: string
}

export interface Scan {
  files: number
  /** The secrets whose values the environment had, and so could be looked for. */
  known: string[]
  findings: Leak[]
}

/** Looks in every file for token-shaped strings, and for the values that the run's secrets have in `env`. */
export async function scanFolder(store: Store, env: Environment): Promise<Scan> {
  const declared = store.tryJson(MANIFEST_FILE, manifestSchema)?.secrets ?? []
  const secrets = pickVariables(env, [...declared, ...MODEL_SECRETS])
  const paths = store.list('')
  const findings = await shareOut('scanShare', scanShare, { dir: store.dir, secrets, items: paths })
  return {
    files: paths.length,
    known: Object.keys(secrets),
    findings: findings.flat().sort((x, y) => Number(x.file > y.file) - Number(x.file < y.file)),
  }
}

export function scanShare({ dir, secrets, items }: { dir: string; secrets: Environment; items: string[] }): Leak[] {
  const store = new Store(dir)
  const redactor = Redactor.of(secrets)
  const secretsIn = (text: string): string[] => {
    if (redactor.text(text) === text) return []
    const names = markersIn(redactor.text(text.replaceAll('[REDACTED:', '[')))
    return [...new Set(names.map((name) => (Object.hasOwn(secrets, name) ? name : 'a token-shaped string')))]
  }
  return items.flatMap((path) => {
    const file = redactor.text(path)
    const text = store.readBytes(path).toString()
    const lines = secretsIn(unescapeLines(text)).length > 0 ? text.split('\n') : []
    return [
      ...secretsIn(path).map((secret) => ({ file, line: null, secret })),
      ...lines.flatMap((line, index) =>
        secretsIn(unescapeLines(line)).map((secret) => ({ file, line: index + 1, secret })),
      ),
    ]
  })
}

/** In JSON, the `n` of an escaped newline would join the token that follows it, and hide where that begins. */
function unescapeLines(text: string): string {
  return text.replace(/\\[nrt]/g, '$& ')
}

export function describeLeak({ file, line, secret }: Leak): string {
  return line === null ? `${file}: ${secret}, in the file's name` : `${file}:${line}: ${secret}`
}
