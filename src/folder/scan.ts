import { MODEL_SECRETS } from '../agent/credentials.ts'
import { parseJson } from '../experiment/json.ts'
import type { Environment } from '../experiment/service.ts'
import { MANIFEST_FILE } from '../store/layout.ts'
import { manifestSchema } from '../store/manifest.ts'
import { markersIn, Redactor } from '../store/redactor.ts'
import type { Store } from '../store/store.ts'

/** Where a secret is. It never holds the value. */
export interface Finding {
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
  findings: Finding[]
}

/** Looks in every file for token-shaped strings, and for the values that the run's secrets have in `env`. */
export function scanFolder(store: Store, env: Environment): Scan {
  const declared = manifestSchema.safeParse(parseJson(store.readText(MANIFEST_FILE) ?? '')).data?.secrets ?? []
  const known = [...new Set([...declared, ...MODEL_SECRETS])].filter((name) => env[name])
  const redactor = new Redactor()
  for (const name of known) redactor.add(name, env[name]?.trim() ?? '')

  const secretsIn = (text: string): string[] => {
    const redacted = redactor.text(text)
    if (redacted === text) return []
    const names = markersIn(redactor.text(text.replaceAll('[REDACTED:', '[')))
    return [...new Set(names.map((name) => (known.includes(name) ? name : 'a token-shaped string')))]
  }
  const paths = store.list('')
  const findings = paths.flatMap((path) => {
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
  return { files: paths.length, known, findings }
}

/** In JSON, the `n` of an escaped newline would join the token that follows it, and hide where that begins. */
function unescapeLines(text: string): string {
  return text.replace(/\\[nrt]/g, '$& ')
}

export function describeFinding({ file, line, secret }: Finding): string {
  return line === null ? `${file}: ${secret}, in the file's name` : `${file}:${line}: ${secret}`
}
