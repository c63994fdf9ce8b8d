import { createHash } from 'node:crypto'
import { existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'

const ROOT = fileURLToPath(new URL('../..', import.meta.url))
const STAMP = join(ROOT, 'dist/.built')
const INPUTS = ['src', 'experiments', 'fixtures', 'scripts/build', 'package.json', 'package-lock.json']

/** Renews dist/, unless it was built from these very files. Every command in a checkout waits for this check. */
export async function buildIfStale() {
  // Taken first, so that a file saved during the build makes it stale.
  const inputs = createHash('sha256')
    .update(INPUTS.flatMap((path) => describe(join(ROOT, path))).join('\n'))
    .digest('hex')
  if (existsSync(STAMP) && readFileSync(STAMP, 'utf8') === inputs) return

  rmSync(join(ROOT, 'dist'), { recursive: true, force: true })
  const { compile } = await import('./compile.js')
  await compile(ROOT)
  writeFileSync(STAMP, inputs)
}

/** A line for each file at or below a path, which changes when the file does. @type {(path: string) => string[]} */
function describe(path) {
  const stats = statSync(path, { throwIfNoEntry: false })
  if (!stats?.isDirectory()) return [`${path} ${stats?.mtimeMs} ${stats?.size}`]
  return readdirSync(path).flatMap((name) => (name === 'runs' ? [] : describe(join(path, name))))
}
