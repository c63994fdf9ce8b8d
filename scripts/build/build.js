import { createHash } from 'node:crypto'
import { existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { listFiles } from './list-files.js'

const ROOT = fileURLToPath(new URL('../..', import.meta.url))
const DIST = join(ROOT, 'dist')
const STAMP = '.built'
const INPUTS = [
  'src',
  'experiments',
  'fixtures',
  'scripts/build',
  'package.json',
  'package-lock.json',
  'tsconfig.json',
  'tsconfig.build.json',
]

/** Renews dist/, unless it was built from these very files. Every command in a checkout waits for this check. */
export async function buildIfStale() {
  // Taken first, so that a file saved during the build makes it stale.
  const inputs = createHash('sha256')
    .update(INPUTS.flatMap((path) => describe(join(ROOT, path))).join('\n'))
    .digest('hex')
  if (existsSync(join(DIST, STAMP)) && readFileSync(join(DIST, STAMP), 'utf8') === inputs) return

  const { compile } = await import('./compile.js')
  const built = mkdtempSync(join(ROOT, '.dist-'))
  try {
    await compile(ROOT, built)
    writeFileSync(join(built, STAMP), inputs)
    moveIn(built)
  } finally {
    rmSync(built, { recursive: true, force: true })
  }
}

/** A file at a time, since a run under way goes on starting programs from dist/. @type {(built: string) => void} */
function moveIn(built) {
  const files = new Set([...listFiles(built).filter((file) => file !== STAMP), STAMP])
  for (const file of files) {
    mkdirSync(dirname(join(DIST, file)), { recursive: true })
    renameSync(join(built, file), join(DIST, file))
  }
  for (const file of listFiles(DIST)) if (!files.has(file)) rmSync(join(DIST, file), { force: true })
}

/** A line for each file at or below a path, which changes when the file does. @type {(path: string) => string[]} */
function describe(path) {
  const isFolder = statSync(path, { throwIfNoEntry: false })?.isDirectory()
  return (isFolder ? listFiles(path).map((file) => join(path, file)) : [path]).map((file) => {
    const stats = statSync(file, { throwIfNoEntry: false })
    return `${file} ${stats?.mtimeMs} ${stats?.size}`
  })
}
