import { statSync } from 'node:fs'
import { homedir } from 'node:os'
import { basename, resolve } from 'node:path'
import { z } from 'zod'
import type { HttpConfig, StdioConfig } from '../../core/server.ts'
import type { ServerAdditions } from '../../core/task.ts'
import { UsageError } from '../../system/errors.ts'
import type { Environment } from '../../system/process/environment.ts'
import type { Exit } from '../../system/process/exit.ts'
import { describeExit } from '../../system/process/exit.ts'
import type { Command } from '../../system/process/protocol.ts'

export function checkConfig<T>(label: string, schema: z.ZodType<T>, config: unknown): T {
  const parsed = schema.safeParse(config)
  if (parsed.success) return parsed.data
  throw new UsageError(`The settings of the ${label} are not valid:\n${z.prettifyError(parsed.error)}`)
}

function defined(variables: Environment): Record<string, string> {
  return Object.fromEntries(
    Object.entries(variables).flatMap(([name, value]) => (value === undefined ? [] : [[name, value]])),
  )
}

/** Servers start in a work folder, so a path that the definition gives as relative must become absolute. */
export function resolveCommand(
  config: StdioConfig,
  additions: ServerAdditions,
  experimentDir: string,
): Omit<Command, 'cwd'> {
  const absolute = (text: string): string => (/^\.\.?\//.test(text) ? resolve(experimentDir, text) : text)
  return {
    command: absolute(config.command),
    args: [...(config.args ?? []), ...(additions.args ?? [])].map(absolute),
    env: defined({ ...config.env, ...additions.env }),
  }
}

const LAUNCHERS = ['npx', 'pnpx', 'pnpm', 'bunx', 'uv', 'uvx', 'pipx', 'docker']

/** What they must be able to write, from HOME. */
export const LAUNCHER_CACHES = ['.npm', '.cache/uv', '.local/share/uv']

/** A launcher keeps its cache and settings in HOME. With an empty one, every trial would time a fresh download. */
export function withLauncherHome(command: Omit<Command, 'cwd'>, parent: Environment): Omit<Command, 'cwd'> {
  if (!LAUNCHERS.includes(basename(command.command))) return command
  return { ...command, env: { HOME: parent.HOME ?? homedir(), ...command.env } }
}

/** Where a server may be listening. One that is told only its port binds to `localhost`, which can be either of these. */
export function possibleUrls({ url, sse }: HttpConfig, port: number): [string, ...string[]] {
  const path = sse ? 'sse' : 'mcp'
  return url === undefined ? [`http://127.0.0.1:${port}/${path}`, `http://[::1]:${port}/${path}`] : [url]
}

/** The folder that a server starts in; null for the work folder. */
export function resolveFolder({ cwd }: HttpConfig, label: string, experimentDir: string): string | null {
  if (cwd === undefined) return null
  const folder = resolve(experimentDir, cwd)
  if (statSync(folder, { throwIfNoEntry: false })?.isDirectory()) return folder
  throw new UsageError(`The cwd of the ${label} is ${folder}, which is not a folder. Create it, or correct the path.`)
}

export function resolveAddress(
  config: HttpConfig,
  additions: ServerAdditions,
  url: string,
): { url: string; headers: Record<string, string> } {
  const bearer = config.bearer === undefined ? {} : { Authorization: `Bearer ${config.bearer}` }
  const headers = defined({ ...bearer, ...config.headers, ...additions.headers })
  const expandable = Object.entries({ url, ...headers }).find(([, value]) => value.includes('${'))
  if (expandable) {
    throw new UsageError(
      `The server's ${expandable[0]} holds "\${", which the CLI would fill from its own environment.\nDeclare the variable under "secrets", and use its value.`,
    )
  }
  const garbled = Object.entries(headers).find(([, value]) => /[^\t -~]/.test(value))
  if (garbled) {
    throw new UsageError(
      `The server's ${garbled[0]} header holds a line break or a character beyond ASCII. Type it again.`,
    )
  }
  return { url, headers }
}

/** A shell's exit code for a command that it did not find. */
const NOT_FOUND = 127

/** How a server ended, as the end of a sentence, with the likely fix when a file was not where it was looked for. */
export function describeDeath(exit: Exit, cwd: string): string {
  const hint =
    /\/work$/.test(cwd) && exit.stderr.includes(cwd)
      ? '\nServers start in an empty work folder, unless they have a cwd. Begin a path with ./ or ../ to make it relative to the experiment file.'
      : exit.code === NOT_FOUND
        ? '\nIts command was not found. Install it, or give its whole path.'
        : ''
  // The tap's script names itself when it cannot start the server.
  const stderr = exit.stderr.replace(/^.*\/start\.sh: (line )?\d+: (exec: )?/gm, '')
  return `${describeExit({ ...exit, stderr })}${hint}`
}
