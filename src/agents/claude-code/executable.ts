import { existsSync, statSync } from 'node:fs'
import { createRequire } from 'node:module'
import { dirname, join, resolve } from 'node:path'
import which from 'which'
import type { AgentContext } from '../../core/agent.ts'
import { UsageError } from '../../system/errors.ts'
import { objectIn } from '../../system/text/json.ts'

const PACKAGE = '@anthropic-ai/claude-code'

/** The CLI has hundreds of megabytes. Until the package's install script has run, a note stands in its place. */
const LARGEST_STUB_BYTES = 2 ** 16

/** The CLI: `TRIALS_CLAUDE`, else the installed package, else PATH. */
export function findExecutable({ env, root }: Pick<AgentContext, 'env' | 'root'>): string {
  const named = env.TRIALS_CLAUDE?.trim()
  const candidates = named
    ? [resolve(root, named), ...(named.includes('/') ? [] : [named])]
    : [installed(join(root, 'package.json')) ?? installed(import.meta.url) ?? 'claude']
  for (const candidate of candidates) {
    const found = which.sync(candidate, { path: env.PATH, nothrow: true })
    if (found) return resolve(found)
  }
  throw new UsageError(
    named
      ? `TRIALS_CLAUDE is ${JSON.stringify(named)}, which is not an executable file.\nCorrect the path, or unset it to use the installed ${PACKAGE}.`
      : `The Claude Code CLI was not found. Set TRIALS_CLAUDE to its path, or run: npm install -D ${PACKAGE}`,
  )
}

function installed(from: string): string | undefined {
  const dir = findPackage(PACKAGE, from)
  if (dir === undefined) return undefined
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
    `${PACKAGE} is installed without its program, ${name}.\nInstall again with optional dependencies: npm install --include=optional`,
  )
}

function findPackage(name: string, from: string): string | undefined {
  try {
    return dirname(createRequire(from).resolve(`${name}/package.json`))
  } catch {
    return undefined
  }
}

let glibc: boolean | undefined

/** Yarn 1 and npm 10 may install the packages for both C libraries. */
function hasGlibc(): boolean {
  glibc ??= 'glibcVersionRuntime' in objectIn(objectIn(process.report.getReport()).header)
  return glibc
}
