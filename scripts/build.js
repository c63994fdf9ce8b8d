// Compiles the package into dist/, unless that is current. In a checkout, npx runs this before every command.
import { spawnSync } from 'node:child_process'
import { readdirSync, rmSync, statSync, utimesSync, writeFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { dirname, join } from 'node:path'

const STAMP = 'dist/.built'

/** The newest change at or below a path. A folder's own time shows a deleted file. @type {(path: string) => number} */
const changedAt = (path) => {
  const stats = statSync(path)
  const children = stats.isDirectory() ? readdirSync(path).filter((name) => name !== 'runs') : []
  return Math.max(stats.mtimeMs, ...children.map((name) => changedAt(join(path, name))))
}

const inputs = ['src', 'experiments', 'fixtures', 'tsconfig.json', 'tsconfig.build.json']
const builtAt = statSync(STAMP, { throwIfNoEntry: false })?.mtimeMs ?? 0

if (Math.max(...inputs.map(changedAt)) >= builtAt) {
  // A file saved while the compiler runs must make the build stale.
  const startedAt = new Date()
  rmSync('dist', { recursive: true, force: true })
  const tsc = join(dirname(createRequire(import.meta.url).resolve('typescript/package.json')), 'bin/tsc')
  const { status } = spawnSync(process.execPath, [tsc, '-p', 'tsconfig.build.json'], { stdio: 'inherit' })
  if (status !== 0) process.exit(1)
  writeFileSync(STAMP, '')
  utimesSync(STAMP, startedAt, startedAt)
}
