import { homedir } from 'node:os'
import { basename, dirname, resolve } from 'node:path'
import type { ServerContext } from '../../core/server.ts'
import { UsageError } from '../../system/errors.ts'
import { isFile, readSavedText } from '../../system/files.ts'
import type { Environment } from '../../system/process/environment.ts'
import { withHome } from '../../tools/mcp/data/redirect.ts'
import type { Entry, Sources } from './format.ts'
import { projectOf } from './project-folder.ts'

/** Fills in an entry's variables for one start of its server. */
export interface Filler {
  sources: Sources
  /** What came up while filling. */
  notes: Set<string>
  text(value: string): string
  table(values?: Environment): Environment
}

export function createFiller(
  file: string,
  label: string,
  entry: Pick<Entry, 'folder' | 'fill'>,
  context: ServerContext,
): Filler {
  // The name of a variable or a file can say that it is a secret, and is gone once its value is filled in.
  const protect = (value: string, name: string): string => {
    context.findSecrets({ env: { [name]: value } })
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
      const path = resolve(dirname(file), withHome(given, sources.home))
      if (!isFile(path)) sources.refuse(`reads ${path}, which does not exist.`)
      return protect(readSavedText(path).trim(), basename(path))
    },
    note: (text) => notes.add(text),
    refuse(problem) {
      throw new UsageError(`${label} ${problem}`)
    },
  }
  const text = (value: string): string => entry.fill(value, sources)
  const table = (values: Environment = {}): Environment =>
    Object.fromEntries(Object.entries(values).map(([key, value]) => [key, value && text(value)]))
  return { sources, notes, text, table }
}
