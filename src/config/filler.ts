import { homedir } from 'node:os'
import { basename, dirname, resolve } from 'node:path'
import type { ServerContext } from '../definition/server.ts'
import { UsageError } from '../errors/errors.ts'
import type { Environment } from '../process/environment.ts'
import { isPlainWord, isSecretName, MIN_SECRET_LENGTH, passwordInUrl } from '../secrets/rules.ts'
import { isFile, readSavedText } from './files.ts'
import type { Entry, Sources } from './format.ts'
import { projectOf } from './project-folder.ts'

/** Fills in an entry's variables for one start of its server, and declares the secrets among them. */
export interface Filler {
  sources: Sources
  /** What came up while filling. */
  notes: Set<string>
  /** `key` is what the value is called, which says whether it is a secret. */
  text(value: string, key?: string): string
  table(values: Environment): Environment
  /** Like `table`, for values that are final. */
  literal(values?: Environment): Environment
}

/** As in --token=…, ?api_key=… and "Authorization: Bearer …". */
const NAMED_VALUE = /([\w-]+)(?:=|: ?)((?:Bearer )?[^\s&=?]+=*)(?=$|[\s&])/g

export function createFiller(file: string, server: string, entry: Entry, context: ServerContext): Filler {
  const protect = (name: string, value: string): string => {
    const secret = value.replace(/^(Bearer|Basic|token)\s+/i, '')
    if (isSecretName(name) && secret.length >= MIN_SECRET_LENGTH && !isPlainWord(secret)) {
      context.addSecret(name.replace(/^-+/, '').replace(/\W/g, '_'), secret)
    }
    return value
  }
  const protectParts = (value: string, key = ''): string => {
    protect(key, value)
    for (const [, name = '', secret = ''] of value.matchAll(NAMED_VALUE)) protect(name, secret)
    protect('password', passwordInUrl(value) ?? '')
    return value
  }
  const notes = new Set<string>()
  const sources: Sources = {
    folder: entry.folder ?? projectOf(file),
    get home() {
      return context.env.HOME ?? homedir()
    },
    stateDir: context.stateDir,
    variable(name) {
      const value = context.env[name]
      // PWD is a folder, though it is named like a password.
      return name === 'PWD' ? (value ?? sources.folder) : value && protect(name, value)
    },
    file(given) {
      const path = resolve(
        dirname(file),
        given.replace(/^~(?=\/)/, () => sources.home),
      )
      if (!isFile(path)) sources.refuse(`reads ${path}, which does not exist.`)
      return protect(basename(path), readSavedText(path).trim())
    },
    note: (text) => notes.add(text),
    refuse(problem) {
      throw new UsageError(`Server "${server}" in ${file} ${problem}`)
    },
  }
  const text = (value: string, key?: string): string => protectParts(entry.fill(value, sources), key)
  const over =
    (change: typeof text) =>
    (values: Environment = {}): Environment =>
      Object.fromEntries(Object.entries(values).map(([key, value]) => [key, value && change(value, key)]))
  return { sources, notes, text, table: over(text), literal: over(protectParts) }
}
