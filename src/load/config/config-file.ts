import { extname } from 'node:path'
import { UsageError } from '../../system/errors.ts'
import { readSavedText } from '../../system/files.ts'
import { library } from '../../system/libraries.ts'
import { escapeRegExp } from '../../system/text/escape.ts'
import { type JsonObject, objectIn } from '../../system/text/json.ts'
import { lineAt } from '../../system/text/line-at.ts'
import { offsetOf, parseJsonc } from '../jsonc.ts'

export type Location = (string | number)[]

/** A client's config, parsed and as yet unchecked. */
export interface ConfigFile {
  path: string
  /** Whose it seems to be. */
  client: string
  data: JsonObject
  /** The line of a value, or of the nearest one above it that exists. */
  lineOf(location: Location): number
}

/** Reads JSON with comments, or TOML. */
export function readConfigFile(path: string, client: string): ConfigFile {
  const text = readSavedText(path).replace(/\r\n?/g, '\n')
  const refuse = (line: number, problem: string): never => {
    throw new UsageError(`${path}:${line} is not valid ${problem}\nIt seems to be a config of ${client}.`)
  }
  const isToml = extname(path) === '.toml' || /^\s*\[\s*mcp_servers\b/m.test(text)
  return { path, client, ...(isToml ? readToml : readJson)(text, refuse) }
}

type Reader = (text: string, refuse: (line: number, problem: string) => never) => Pick<ConfigFile, 'data' | 'lineOf'>

const readJson: Reader = (text, refuse) => {
  const root = parseJsonc(text, (offset, problem) =>
    refuse(lineAt(text, offset), `JSON (${problem}). Comments and trailing commas are fine.`),
  )
  return {
    data: objectIn(library('jsonc-parser').parse(text)),
    lineOf: (location) => lineAt(text, root ? offsetOf(root, location) : 0),
  }
}

const readToml: Reader = (text, refuse) => {
  const { parse, TomlError } = library('smol-toml')
  // The parser keeps no positions, so each key is looked for after the one that holds it.
  const lineOf = (location: Location): number => {
    const next = (from: number, key: string | number): number => {
      const name = new RegExp(`(?<=(^|[\\[.{,])[ \\t]*["']?)${escapeRegExp(String(key))}["']?\\s*[\\].=]`, 'm')
      return from + Math.max(0, text.slice(from).search(name))
    }
    return lineAt(text, location.reduce(next, 0))
  }
  try {
    return { data: objectIn(parse(text)), lineOf }
  } catch (error) {
    if (!(error instanceof TomlError)) throw error
    // The rest of the message quotes the file, which may hold a secret.
    return refuse(error.line, `TOML (${error.message.split('\n')[0]?.replace('Invalid TOML document: ', '')}).`)
  }
}

export function valueAt({ data }: Pick<ConfigFile, 'data'>, location: Location): unknown {
  return location.reduce<unknown>((value, key) => objectIn(value)[key], data)
}

/** The strings in a list of the config; none if there is no such list. */
export function namesAt(file: Pick<ConfigFile, 'data'>, location: Location): string[] {
  const list = valueAt(file, location)
  return Array.isArray(list) ? list.filter((item) => typeof item === 'string') : []
}
