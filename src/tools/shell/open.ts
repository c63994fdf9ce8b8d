import { existsSync, mkdirSync, realpathSync, writeFileSync } from 'node:fs'
import { homedir } from 'node:os'
import { basename, join, relative, resolve } from 'node:path'
import type { Stage } from '../../core/plan.ts'
import type { Shell } from '../../core/shell.ts'
import { UsageError } from '../../system/errors.ts'
import { isFile, isUnder } from '../../system/files.ts'
import { builtModule } from '../../system/process/package.ts'
import type { Command } from '../../system/process/protocol.ts'
import { skillsDirOf, type Workspace } from '../../system/process/workspace.ts'
import { shellWord } from '../../system/text/escape.ts'
import type { Copies } from '../mcp/data/copies.ts'
import { redirect } from '../mcp/data/redirect.ts'
import { confine, systemProgram } from './bubblewrap.ts'
import { hostsFile, routesTo } from './hosts.ts'
import { findProgram, installationOf } from './programs.ts'
import type { Confinement } from './run-confined.ts'

/** For one command, unless TRIALS_CALL_TIMEOUT_S says otherwise. */
const TIMEOUT_S = 60

const SYSTEM_PATH = ['/usr/local/bin', '/usr/bin', '/bin', '/usr/sbin']

interface Setting {
  label: string
  stage: Stage & { runDir?: string }
  workspace: Workspace
  copies: Copies
}

/** Gives a shell its folders and its data, and the command of the server that stands for it. */
export async function openShell(
  shell: Shell,
  { label, stage, workspace, copies }: Setting,
): Promise<{ confinement: Confinement; server: Omit<Command, 'cwd'> }> {
  const { commands, hosts = [], data = [] } = shell
  const { root, dir, env, runDir = root } = stage
  const { workDir } = workspace
  const bash = systemProgram('bash')
  const home = env.HOME ?? homedir()
  const copied = await copies.putInWork(data, label)
  const toCopy = (path: string): string => {
    const [original, copy] = [...copied].find(([one]) => isUnder(one, path)) ?? []
    return original && copy ? copy + path.slice(original.length) : path
  }

  const find = (name: string): string | null => findProgram(name, env, dir)
  const programs = commands.map((name) => find(name) ?? refuseMissing(name, label, dir))
  const routes = routesTo(hosts, label)
  const installed = [...programs, bash, ...(routes.length > 0 ? [process.execPath] : [])].map((program) =>
    installationOf(program, { home, folders: [root, dir] }, find),
  )

  // The agent's own HOME and TMPDIR hold its settings and its key.
  const own = join(workspace.root, 'shell')
  const [ownHome, temp, bin] = [join(own, 'home'), join(own, 'tmp'), join(own, 'bin')]
  for (const folder of [ownHome, temp, bin]) mkdirSync(folder, { recursive: true })
  // So no namesake comes first on the PATH. Through a link, Python would not find its environment.
  for (const program of programs)
    writeFileSync(join(bin, basename(program)), `#!/bin/sh\nexec ${shellWord(toCopy(program))} "$@"\n`, { mode: 0o755 })
  const save = (name: string, content: string): string => {
    writeFileSync(join(own, name), content, { mode: 0o600 })
    return join(own, name)
  }
  const hasLowPort = routes.some(({ port }) => port < 1024)
  const [uid, gid] = hasLowPort ? [0, 0] : [process.getuid?.(), process.getgid?.()]
  const words = confine({
    readable: [
      ...installed.flatMap(({ paths }) => paths).filter((path) => toCopy(path) === path),
      bin,
      skillsDirOf(workspace),
    ],
    hidden: [home, root, dir, runDir, join(workspace.root, '..')]
      .filter((path) => path !== '/' && existsSync(path))
      .map((path) => realpathSync(path)),
    writable: [workDir, ownHome],
    files: {
      '/etc/passwd': save('passwd', `user:x:${uid}:${gid}:User:${ownHome}:/bin/bash\n`),
      '/etc/group': save('group', `user:x:${gid}:\n`),
      '/etc/hosts': save('hosts', hostsFile(routes)),
    },
    temp,
    cwd: workDir,
    hasLowPort,
  })

  const given = Object.entries(shell.env ?? {}).flatMap(([name, value]) =>
    value === undefined ? [] : [[name, /^\.\.?\//.test(value) ? resolve(dir, value) : value]],
  )
  const targets = { paths: [...copied.keys()], others: [], home }
  const variables = Object.fromEntries(given)
  const confinement = {
    words,
    commands: commands.map((name) => basename(name)),
    routes,
    env: {
      // git refuses to commit without an address.
      EMAIL: 'user@localhost',
      LANG: 'C.UTF-8',
      HOME: ownHome,
      PATH: [...new Set([bin, ...installed.flatMap(({ bins }) => bins.map(toCopy)), ...SYSTEM_PATH])].join(':'),
      ...(copied.size > 0 ? redirect({ args: [], env: variables }, targets, toCopy).variables : variables),
    },
    timeoutS: stage.settings.callTimeoutS ?? TIMEOUT_S,
    description: describe(
      shell,
      [...copied.values()].filter(existsSync).map((copy) => relative(workDir, copy)),
    ),
  }
  const args = [builtModule('shell'), save('confinement.json', JSON.stringify(confinement))]
  return { confinement, server: { command: process.execPath, args, env: {} } }
}

function refuseMissing(name: string, label: string, dir: string): never {
  const fix = isFile(resolve(dir, name))
    ? name.includes('/')
      ? `is not executable. Run: chmod +x ${name}`
      : `is not on the PATH. For the file of that name, write ./${name}`
    : /\s/.test(name)
      ? 'is not a program. Give only its name, without arguments.'
      : "was not found. Install it, or give its path from the experiment's file."
  throw new UsageError(`The command ${JSON.stringify(name)} of the ${label} ${fix}`)
}

/** The model pays for this in every request, and it must not tell of a test. */
function describe({ commands, hosts = [] }: Shell, held: string[]): string {
  const holds = held.length > 0 ? `, which holds ${held.join(', ')}` : ''
  const network = hosts.length > 0 ? `The network reaches only ${hosts.join(', ')}.` : 'There is no network.'
  return `Runs a bash command and returns its output. Available: ${commands.map((name) => basename(name)).join(', ')}, and the usual Unix tools. Each command starts afresh in the working folder${holds}. Only files last between commands. ${network}`
}

/** A command may leave a folder that even its owner cannot read or remove. chmod follows no link within the folder. */
export function reopening({ root, env }: Workspace): Command {
  return { command: 'chmod', args: ['-R', 'u+rwX', root], env, cwd: '/' }
}
