import type { HttpConfig } from '../../core/server.ts'
import type { Environment } from '../../system/process/environment.ts'
import { objectIn } from '../../system/text/json.ts'
import { type ConfigFile, type Location, valueAt } from './config-file.ts'

/** One client's way of listing MCP servers. To add one, write it in `formats/` and list it in `mcp-config.ts`. */
export interface Format {
  client: string
  /** Matches the paths at which the client keeps its config. */
  path: RegExp
  /** Matches text that only this client's config has, for a copy that is kept elsewhere. */
  marks?: RegExp
  list(file: ConfigFile): Listed[]
  /** Checks one server. A fault in it must not touch the others. */
  read(server: Listed): Entry
}

export interface Listed {
  name: string
  file: ConfigFile
  location: Location
  value: unknown
}

type AsConfigured = 'alwaysLoad' | 'includeTools' | 'startTimeoutS' | 'callTimeoutS' | 'headersHelper' | 'oauth'

/** A server in the terms that all formats share. Its variables are not filled in yet. */
export interface Entry extends Pick<HttpConfig, AsConfigured | 'command' | 'url' | 'cwd'> {
  transport: 'stdio' | 'http'
  args: string[]
  env: Environment
  envFile?: string
  headers: Environment
  /** Undefined when the client tries both HTTP transports. */
  sse?: boolean
  /** What its OAuth settings say of the client, for `vitest-trials login`. */
  oauthClient?: { clientId?: string; callbackPort?: string; scope?: string }
  excludeTools: string[]
  disabled: boolean
  notes: string[]
  /** Where the client starts it, and relative paths start from. Default: the config's project. */
  folder?: string
  /** Fills in the variables of a value, in the client's syntax. */
  fill(text: string, sources: Sources): string
  /** More tools that stay off, by the settings of whoever starts the run. */
  turnedOffByUser?(sources: Sources): string[]
  /** What the client adds by itself. */
  supply?(sources: Sources): { env?: Environment; headers?: Environment }
}

/** What variables are filled from, once a run has started. Secrets that pass through it are redacted. */
export interface Sources {
  folder: string
  home: string
  stateDir: string
  variable(name: string): string | undefined
  /** A file's text, trimmed. Its path is relative to the config. */
  file(path: string): string
  note(text: string): void
  refuse(problem: string): never
}

/** The servers of each table. Of two with one name, the later counts. */
export function listAt(file: ConfigFile, ...tables: Location[]): Listed[] {
  const all = tables.flatMap((table) =>
    Object.entries(objectIn(valueAt(file, table))).map(([name, value]) => ({
      name,
      file,
      location: [...table, name],
      value,
    })),
  )
  // A string in the table is a comment, in a client that allows no other.
  return [...new Map(all.filter(({ value }) => typeof value !== 'string').map((one) => [one.name, one])).values()]
}

/** The servers that stand at the top of a file. */
export function listWithoutTable(file: ConfigFile): Listed[] {
  return listAt(file, []).filter(({ value }) => objectIn(value).command ?? objectIn(value).url)
}
