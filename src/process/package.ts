import { createRequire } from 'node:module'
import { dirname, join } from 'node:path'

const require = createRequire(import.meta.url)
const manifest: { version: string } = require('vitest-trials/package.json')

export const VERSION = manifest.version

/** Where the built package is. */
export const DIST_DIR = join(dirname(require.resolve('vitest-trials/package.json')), 'dist')

/** A module that is started or imported by its path. Each is an entry in scripts/build/compile.js. */
export function builtModule(
  name: 'index' | 'commands/pool/worker' | 'process/guard-main' | 'vitest/cases' | 'vitest/replay',
): string {
  return join(DIST_DIR, 'src', `${name}.js`)
}
