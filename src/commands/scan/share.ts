import type { Environment } from '../../process/environment.ts'
import { markersIn, Redactor } from '../../secrets/redactor.ts'
import { Store } from '../../store/store.ts'

/** Where a secret is. It never holds the value. */
export interface Leak {
  file: string
  /** Null when the secret is in the file's name. */
  line: number | null
  /** The variable whose value it is, or `a token-shaped string`. */
  secret: string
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
