import { execFileSync } from 'node:child_process'
import { closeSync, existsSync, lstatSync, openSync, readlinkSync, readSync, realpathSync } from 'node:fs'
import { basename, dirname, join, resolve } from 'node:path'
import { isUnder } from '../../system/files.ts'
import { library } from '../../system/libraries.ts'
import type { Environment } from '../../system/process/environment.ts'

// What a program that is installed outside the system's folders needs in order to run, and no more.

/** Where the user keeps their own things. */
export interface Private {
  home: string
  folders: string[]
}

export interface Installed {
  /** To be readable. */
  paths: string[]
  /** Where its interpreters are, to be on the PATH. */
  bins: string[]
}

const behindShim = new Map<string, string>()

/** Null when there is no such executable. A version manager's shim needs the user's home, so it is asked for the program. */
export function findProgram(name: string, env: Environment, cwd: string): string | null {
  const found = library('which').sync(name.includes('/') ? resolve(cwd, name) : name, { path: env.PATH, nothrow: true })
  const [shim, manager] = /(pyenv|rbenv|nodenv|asdf|mise)\/shims\/[^/]+$/.exec(found ?? '') ?? []
  if (!found || !shim || !manager) return found && resolve(found)
  const key = `${cwd} ${found}`
  const program = [join(found, '../../bin', manager), manager].find(existsSync) ?? manager
  if (!behindShim.has(key))
    behindShim.set(key, execFileSync(program, ['which', basename(found)], { cwd, env, encoding: 'utf8' }).trim())
  return behindShim.get(key) ?? null
}

/** Follows a program's links and its `#!` line. `find` is for the interpreter that `env` would look for. */
export function installationOf(program: string, own: Private, find: (name: string) => string | null): Installed {
  const installed: Installed = { paths: [], bins: [] }
  const add = (file: string): void => {
    if (installed.paths.includes(file) || !existsSync(file)) return
    installed.paths.push(file, ...packageOf(file, own))
    if (lstatSync(file).isSymbolicLink()) {
      add(resolve(realpathSync(dirname(file)), readlinkSync(file)))
      return
    }
    const head = headOf(file)
    const [, first = '', name] = /^#!\s*(\S+)(?:[ \t]+(?:-S[ \t]+)?([\w.-]+))?/.exec(head) ?? []
    const onPath = basename(first) === 'env' && name ? find(name) : null
    if (onPath) installed.bins.push(dirname(onPath))
    // pip and uv start a script through sh when the path of its Python is long or has a space.
    const interpreter = onPath ?? /^'''exec' ["']?(\/.+?)["']? "\$0"/m.exec(head)?.[1] ?? first
    if (interpreter.startsWith('/')) add(interpreter)
    if (basename(interpreter) === 'node') installed.paths.push(...modulesAbove(file))
  }
  add(program)
  return installed
}

/** The parts of a prefix that hold code. Others may hold a login, as ~/.cargo does. */
const CODE = ['bin', 'lib', 'lib64', 'libexec', 'share', 'Cellar', 'opt', 'pyvenv.cfg']

function packageOf(file: string, { home, folders }: Private): string[] {
  const [modules] = /^.*?\/node_modules(?=\/)/.exec(file) ?? []
  if (modules) return [modules]
  const prefix = dirname(dirname(file))
  if (basename(dirname(file)) !== 'bin' || [home, ...folders].some((folder) => isUnder(prefix, folder))) return []
  // ~/.local/share is where other programs keep the user's data.
  const parts = prefix === join(home, '.local') ? ['lib'] : existsSync(join(prefix, 'lib')) ? CODE : []
  return parts.map((part) => join(prefix, part)).filter(existsSync)
}

function modulesAbove(path: string): string[] {
  const modules = join(dirname(path), 'node_modules')
  return existsSync(modules) ? [modules] : dirname(path) === path ? [] : modulesAbove(dirname(path))
}

function headOf(file: string): string {
  const [descriptor, buffer] = [openSync(file, 'r'), Buffer.alloc(1024)]
  try {
    return buffer.toString('utf8', 0, readSync(descriptor, buffer))
  } finally {
    closeSync(descriptor)
  }
}
