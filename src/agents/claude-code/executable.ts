import { existsSync, statSync } from 'node:fs'
import { createRequire } from 'node:module'
import { join } from 'node:path'
import { UsageError } from '../../system/errors.ts'
import { installLine } from '../../system/process/install-line.ts'
import { objectIn } from '../../system/text/json.ts'
import { findPackage, type PeerCli } from '../peers.ts'

const PACKAGE = '@anthropic-ai/claude-code'

/** The CLI has hundreds of megabytes. Until the package's install script has run, a note stands in its place. */
const LARGEST_STUB_BYTES = 2 ** 16

export const CLAUDE: PeerCli = {
  name: PACKAGE,
  since: '2.1.358',
  spec: PACKAGE,
  bin: 'claude',
  variable: 'TRIALS_CLAUDE',
  locate,
}

function locate(dir: string): string {
  const manifest = join(dir, 'package.json')
  const { bin, optionalDependencies = {} } = createRequire(manifest)(manifest)
  const path = join(dir, bin.claude)
  const isNative = Object.keys(optionalDependencies).some((name) => name.startsWith(`${PACKAGE}-`))
  if (!isNative || (existsSync(path) && statSync(path).size > LARGEST_STUB_BYTES)) return path

  // Package managers block install scripts. All that this one does is to copy the CLI from the platform's package.
  const name = `${PACKAGE}-${process.platform}-${process.arch}`
  const [usual, musl] = [findPackage(name, manifest), findPackage(`${name}-musl`, manifest)]
  const native = usual && musl ? (hasGlibc() ? usual : musl) : (usual ?? musl)
  if (native) return join(native, 'claude')
  throw new UsageError(
    `${PACKAGE} is installed without its program, ${name}.\nRemove it, and install it with its optional dependencies: ${installLine(PACKAGE)}`,
  )
}

let glibc: boolean | undefined

/** Yarn 1 and npm 10 may install the packages for both C libraries. */
function hasGlibc(): boolean {
  glibc ??= 'glibcVersionRuntime' in objectIn(objectIn(process.report.getReport()).header)
  return glibc
}
