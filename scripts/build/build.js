import { createHash } from 'node:crypto'
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  utimesSync,
  writeFileSync,
} from 'node:fs'
import { dirname, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { listFiles } from './list-files.js'

const ROOT = fileURLToPath(new URL('../..', import.meta.url))
const DIST = join(ROOT, 'dist')
const STAMP = 'build.json'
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

/** How long a build stays after a newer one took its place, for the runs that began with it. */
const KEEP_MS = 48 * 3600_000

/** Renews dist/, unless it was built from these very files. Every command in a checkout waits for this check. */
export async function buildIfStale() {
  // Taken first, so that a file saved during the build makes it stale.
  const inputs = createHash('sha256')
    .update(INPUTS.flatMap((path) => describe(join(ROOT, path))).join('\n'))
    .digest('hex')
  const dir = `build-${inputs.slice(0, 12)}`
  const current = existsSync(join(DIST, STAMP)) ? JSON.parse(readFileSync(join(DIST, STAMP), 'utf8')).dir : null
  if (current === dir) return

  // Vite would inline a literal name into the Vitest config, and every start would then load the compilers.
  /** @type {typeof import('./compile.js')} */
  const { compile } = await import(new URL('compile.js', import.meta.url).href)
  const built = mkdtempSync(join(ROOT, '.dist-'))
  try {
    await compile(ROOT, built, dir)
    if (current && existsSync(join(DIST, current))) utimesSync(join(DIST, current), new Date(), new Date())
    moveIn(built, dir)
  } finally {
    rmSync(built, { recursive: true, force: true })
  }
}

/** The new build's folder goes in whole, and then each file that points to it. @type {(built: string, dir: string) => void} */
function moveIn(built, dir) {
  mkdirSync(DIST, { recursive: true })
  const earlier = readdirSync(DIST).filter((name) => name.startsWith('build-') && name !== dir)
  // npm leaves these out of a tarball.
  writeFileSync(join(built, '.npmignore'), earlier.map((name) => `/${name}\n`).join(''))
  writeFileSync(join(built, STAMP), JSON.stringify({ dir }))
  const isInBuild = (/** @type {string} */ file) => file.startsWith('build-')
  const all = listFiles(built)
  const files = new Set([...all.filter(isInBuild), ...all.filter((file) => file !== STAMP), STAMP])
  for (const file of files) {
    mkdirSync(dirname(join(DIST, file)), { recursive: true })
    renameSync(join(built, file), join(DIST, file))
  }
  for (const file of listFiles(DIST))
    if (!files.has(file) && !isInBuild(file)) rmSync(join(DIST, file), { force: true })
  for (const path of earlier.map((name) => join(DIST, name))) {
    const replacedAt = statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0
    if (Date.now() - replacedAt > KEEP_MS) rmSync(path, { recursive: true, force: true })
  }
}

/** A line for each file at or below a path, which changes when the file does. @type {(path: string) => string[]} */
function describe(path) {
  const isFolder = statSync(path, { throwIfNoEntry: false })?.isDirectory()
  return (isFolder ? listFiles(path).map((file) => join(path, file)) : [path]).map((file) => {
    const stats = statSync(file, { throwIfNoEntry: false })
    return `${file} ${stats?.mtimeMs} ${stats?.size}`
  })
}
