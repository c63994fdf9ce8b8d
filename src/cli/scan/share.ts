import { Store } from '../../store/store.ts'
import { Redactor } from '../../system/secrets/redactor.ts'
import { KeyLines } from '../../system/secrets/shapes.ts'
import { parseJson, stringsIn } from '../../system/text/json.ts'
import type { Known } from './known.ts'

/** Where a secret is. It never holds the value. */
export interface Leak {
  file: string
  /** Null when the secret is in the file's name. */
  line: number | null
  /** The variable whose value it is, `a token-shaped string` or `a private key`. */
  secret: string
}

export function scanShare({
  dir,
  secrets,
  items,
}: {
  dir: string
  secrets: Known['secrets']
  items: string[]
}): Leak[] {
  const store = new Store(dir)
  const redactor = Redactor.of(secrets)
  const describe = (name: string): string =>
    secrets.some((secret) => secret.name === name)
      ? name
      : name.startsWith('token-')
        ? 'a token-shaped string'
        : 'a private key'
  return items.flatMap((path) => {
    const file = redactor.text(path)
    const places = [
      ...redactor.find(path).map(({ name }) => ({ line: null, name })),
      ...findByLine(store.readBytes(path).toString(), redactor),
    ]
    const leaks = places.map(({ line, name }) => ({ file, line, secret: describe(name) }))
    return [...new Map(leaks.map((leak) => [`${leak.line} ${leak.secret}`, leak])).values()]
  })
}

/** A secret of several lines is reported at its first. */
function findByLine(text: string, redactor: Redactor): { line: number; name: string }[] {
  const places: { line: number; name: string }[] = []
  // The redactor gives declared secrets first, and the others once those are out of the way.
  let left = text
  for (let found = redactor.find(left); found.length > 0; found = redactor.find(left)) {
    let [blanked, from, line] = ['', 0, 1]
    for (const { start, end, name } of found) {
      const [before, breaks] = [left.slice(from, start), left.slice(start, end).replace(/[^\n]/g, '')]
      line += before.split('\n').length - 1
      places.push({ line, name })
      line += breaks.length
      blanked += `${before}#${breaks}`
      from = end
    }
    left = blanked + left.slice(from)
  }
  return places.concat(findKeyLines(left)).sort((a, b) => a.line - b.line)
}

/** In a log, each line of a private key may be an entry of its own. */
function findKeyLines(text: string): { line: number; name: string }[] {
  if (!KeyLines.mayBeIn(text)) return []
  const keyLines = new KeyLines()
  return text.split('\n').flatMap((entry, index) =>
    stringsIn(parseJson(entry) ?? entry)
      .flatMap((string) => keyLines.next(string))
      .map(({ name }) => ({ line: index + 1, name })),
  )
}
