import { existsSync, realpathSync } from 'node:fs'
import { basename, dirname, isAbsolute, relative, resolve } from 'node:path'
import type { HttpConfig } from '../../core/server.ts'
import { UsageError } from '../../system/errors.ts'
import { isFile, isFolder, isUnder } from '../../system/files.ts'
import { secretsIn } from '../../system/secrets/settings.ts'
import { shortPath } from '../../system/text/short-path.ts'
import { suggest } from '../../system/text/suggest.ts'
import type { Placed } from './data/copies.ts'
import { isScript } from './data/copies.ts'
import { withHome } from './data/redirect.ts'

/** Why a server may have the user's real data behind it. */
export interface Reality {
  /** Ends a sentence that begins "It". */
  why: string
  /** The files and folders that it is given outside the trial, as a start for its `data`. */
  paths: string[]
  /** Whether a copy of files could be all of it. A secret or an address leads to more. */
  isLocal: boolean
}

interface Surroundings {
  isFromConfig: boolean
  /** The folder that holds all the run's own. */
  ours: string
  home: string
  /** The values of the run's secrets. */
  secrets: string[]
}

/** Null for a server that only has what the run gives it, or that has `data`. `server` is null for one that is running already. */
export function findReality(
  config: HttpConfig,
  server: Placed | null,
  { isFromConfig, ours, home, secrets }: Surroundings,
): Reality | null {
  if (config.data) return null
  if (!server) return { why: 'is running already', paths: [], isLocal: false }
  const { args, env, cwd } = server
  const given = [...args, ...Object.values(env), ...Object.values(config.headers ?? {})]
  const hasSecret =
    Boolean(config.bearer ?? config.oauth ?? config.headersHelper) ||
    secretsIn({ ...config, args, env }).length > 0 ||
    given.some((value) => secrets.some((secret) => value?.includes(secret)))
  const hasDatabase = valuesOf(server).some((value) =>
    /\b(postgres|mysql|mariadb|mongodb|redis|mssql|sqlserver)[\w+]*:\/\//.test(value),
  )
  const paths = namedPaths(server, home, ours)
  const [outside] = [...paths, ...(cwd === null || isUnder(ours, cwd) ? [] : [cwd])]
  const why = isFromConfig
    ? 'comes from your config'
    : hasSecret
      ? 'is given a secret'
      : hasDatabase
        ? 'is given a database'
        : outside && `is given ${shortPath(outside)}`
  return why ? { why, paths, isLocal: !hasSecret && !hasDatabase } : null
}

function valuesOf({ args, env }: Placed): string[] {
  const variables = Object.entries(env).filter(
    ([name]) =>
      !/^(HOME|TMPDIR|PWD|CLAUDE_PROJECT_DIR|CLAUDE_PLUGIN_ROOT|\w*PATH)$/.test(name) || /FILE|DB|DATA|STOR/.test(name),
  )
  // A shell's command line is many words in one.
  const words = args.flatMap((word, index) =>
    /^-\w*c$/.test(args[index - 1] ?? '') ? word.split(/[\s"'<>|&]+/).slice(1) : word,
  )
  return [...words.filter((word) => !isScript(word)), ...variables.map(([, value]) => value)]
}

/** The paths in a server's settings that are neither the run's own nor a program. A script may look for one beside itself. */
function namedPaths(server: Placed, home: string, ours: string): string[] {
  const beside = server.args.filter((word) => isAbsolute(word) && isScript(word)).map((script) => dirname(script))
  const paths = valuesOf(server).flatMap((value) => [
    ...pathsIn(value, server.cwd, home),
    ...beside.flatMap((folder) => pathsIn(value, folder, home).filter((path) => isFile(path))),
  ])
  return [...new Set(paths)].filter((path) => !isUnder(ours, path) && !/\/\.?bin\/[^/.]+$/.test(path))
}

/** The files in a server's settings that its `data` leaves out. Throws when a path of `data` is a slip for one of them. */
export function findUncopied(
  data: string[],
  server: Placed,
  { dir, home, ours }: Pick<Surroundings, 'home' | 'ours'> & { dir: string },
  label: string,
): string[] {
  const [listed, named] = [data.map((path) => resolve(dir, withHome(path, home))), namedPaths(server, home, ours)]
  const real = (path: string): string => (existsSync(path) ? realpathSync(path) : path)
  const uncopied = named.filter(
    (path) =>
      !listed.some((one) => isUnder(real(one), real(path))) && !isFolder(path) && !/\blogs?\b/i.test(basename(path)),
  )
  for (const path of listed.filter((one) => !existsSync(one) && !named.includes(one))) {
    const meant = uncopied.find((other) => existsSync(other) && suggest(basename(path), [basename(other)]))
    if (meant) {
      throw new UsageError(
        `The ${label} has ${relative(dir, path)} under "data", which does not exist, and is given ${relative(dir, meant)}, which is not under it.\nList that path instead, or trials would change the real file.`,
      )
    }
  }
  return uncopied
}

/** A word such as /mcp or @scope/name is no path: it is not there, and neither is a folder for it. */
function pathsIn(value: string, cwd: string | null, home: string): string[] {
  const parts = /^\w+:\/\/[^/]/.test(value) ? [] : [value, ...value.split(/[=:,;]/)]
  return parts.flatMap((part) => {
    const word = part
      .replace(/^~(?=\/)/, () => home)
      .replace(/^\/+/, '/')
      .replace(/\?.*/, '')
    if (word.length > 1000 || !(isAbsolute(word) || (cwd !== null && /[./]/.test(word) && !/[\s=@]/.test(word))))
      return []
    const path = resolve(cwd ?? '/', word)
    const mayAppear =
      dirname(path) !== '/' &&
      existsSync(dirname(path)) &&
      (isAbsolute(word) || /\.(db|sqlite3?|jsonl?|duckdb)$/.test(word))
    return !path.startsWith('/dev/') && (existsSync(path) || mayAppear) && (path !== '/' || value === '/') ? [path] : []
  })
}
