import { createRequire } from 'node:module'
import { dirname, join } from 'node:path'
import { fileURLToPath } from 'node:url'

const require = createRequire(import.meta.url)
const manifest: { version: string } = require('vitest-trials/package.json')

export const VERSION = manifest.version

/** Where the built package is. */
export const DIST_DIR = join(dirname(require.resolve('vitest-trials/package.json')), 'dist')

/** The build sets this. Run from its source, as by the unit tests, this module has none. */
declare const IS_BUNDLED: true | undefined

/**
 * A module that is started or imported by its path. Each is an entry in scripts/build/compile.js. It is that of this
 * very build, so that a run under way is not given parts of a later one.
 */
export function builtModule(name: 'index' | 'pool' | 'guard' | 'tap' | 'shell' | 'cases' | 'replay'): string {
  const dir =
    typeof IS_BUNDLED === 'undefined'
      ? join(DIST_DIR, require(join(DIST_DIR, 'build.json')).dir)
      : dirname(fileURLToPath(import.meta.url))
  return join(dir, `${name}.js`)
}
