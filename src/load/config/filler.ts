import { homedir } from 'node:os'
import { basename, dirname, resolve } from 'node:path'
import type { ServerContext } from '../../core/server.ts'
import { UsageError } from '../../system/errors.ts'
import { isFile, readSavedText } from '../../system/files.ts'
import type { Environment } from '../../system/process/environment.ts'
import { secretsByName } from '../../system/secrets/by-name.ts'
import type { Entry, Sources } from './format.ts'
import { projectOf } from './project-folder.ts'

/** Fills in an entry's variables for one start of its server, and declares the secrets among them. */
export interface Filler {
  sources: Sources
  /** What came up while filling. */
  notes: Set<string>
  /** `key` is what the value is called, which says whether it is a secret. */
  text(value: string, key?: string): string
  /** A command's arguments. The flag before one is what it is called. */
  words(values: string[]): string[]
  table(values: Environment): Environment
  /** Like `table`, for values that are final. */
  literal(values?: Environment): Environment
}

export function createFiller(
  file: string,
  label: string,
  entry: Pick<Entry, 'folder' | 'fill'>,
  context: ServerContext,
): Filler {
  const protect = (value: string, key?: string): string => {
    for (const [name, secret] of secretsByName(value, key)) context.addSecret(name, secret)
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
      return name === 'PWD' ? (value ?? sources.folder) : value && protect(value, name)
    },
    file(given) {
      const path = resolve(
        dirname(file),
        given.replace(/^~(?=\/)/, () => sources.home),
      )
      if (!isFile(path)) sources.refuse(`reads ${path}, which does not exist.`)
      return protect(readSavedText(path).trim(), basename(path))
    },
    note: (text) => notes.add(text),
    refuse(problem) {
      throw new UsageError(`${label} ${problem}`)
    },
  }
  const text = (value: string, key?: string): string => protect(entry.fill(value, sources), key)
  const over =
    (change: typeof text) =>
    (values: Environment = {}): Environment =>
      Object.fromEntries(Object.entries(values).map(([key, value]) => [key, value && change(value, key)]))
  const words = (values: string[]): string[] =>
    values.map((word, index) => {
      const before = values[index - 1]
      return text(word, before?.startsWith('--') && !word.startsWith('-') ? before : undefined)
    })
  return { sources, notes, text, words, table: over(text), literal: over(protect) }
}
