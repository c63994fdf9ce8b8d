import { existsSync } from 'node:fs'
import { dirname, isAbsolute, resolve } from 'node:path'
import type { HttpConfig } from '../../core/server.ts'
import { isUnder } from '../../system/files.ts'
import { secretsIn } from '../../system/secrets/settings.ts'
import { shortPath } from '../../system/text/short-path.ts'
import type { Placed } from './data/copies.ts'
import { isScript } from './data/copies.ts'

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
  const variables = Object.entries(env).filter(
    ([name]) =>
      !/^(HOME|TMPDIR|PWD|CLAUDE_PROJECT_DIR|CLAUDE_PLUGIN_ROOT|\w*PATH)$/.test(name) || /FILE|DB|DATA|STOR/.test(name),
  )
  const given = [...args, ...Object.values(env), ...Object.values(config.headers ?? {})]
  const hasSecret =
    Boolean(config.bearer ?? config.oauth ?? config.headersHelper) ||
    secretsIn({ ...config, args, env }).length > 0 ||
    given.some((value) => secrets.some((secret) => value?.includes(secret)))
  const values = [...args.filter((word) => !isScript(word)), ...variables.map(([, value]) => value)]
  const hasDatabase = values.some((value) =>
    /\b(postgres|mysql|mariadb|mongodb|redis|mssql|sqlserver)[\w+]*:\/\//.test(value),
  )
  const paths = [...new Set(values.flatMap((value) => pathsIn(value, cwd, home)))].filter(
    (path) => !isUnder(ours, path),
  )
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
