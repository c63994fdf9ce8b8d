import { existsSync, readFileSync, statSync } from 'node:fs'
import { homedir } from 'node:os'
import { isAbsolute, resolve } from 'node:path'
import type { HttpConfig } from '../../core/server.ts'
import { MANIFEST_FILE } from '../../store/layout.ts'
import { manifestSchema } from '../../store/manifest.ts'
import type { Store } from '../../store/store.ts'
import { isFile, isUnder } from '../../system/files.ts'
import { resolveCommand } from '../../tools/mcp/config.ts'
import { isScript } from '../../tools/mcp/data/copies.ts'
import { withHome } from '../../tools/mcp/data/redirect.ts'
import { LARGEST_READ } from './fingerprint.ts'

/** A file that a server's command line names. */
export interface NamedFile {
  path: string
  /** False for a program, and for data of which trials get copies. Only a person changes those. */
  mayBeOutput: boolean
}

/** A command that is found on PATH is installed software, and so is Node. */
export function filesNamedBy({ command, args = [], cwd, data = [] }: HttpConfig, dir: string): NamedFile[] {
  if (command === undefined) return []
  const resolved = resolveCommand({ command, args }, {}, dir)
  const words = [
    ...(command.includes('/') ? [resolved.command] : []),
    ...resolved.args.map((word) => word.replace(/^--?[\w-]+=/, '')),
  ]
  const isProgram = (path: string): boolean => isScript(path) || (statSync(path).mode & 0o111) !== 0
  const isCopied = (path: string): boolean => data.some((one) => isUnder(resolve(dir, withHome(one, homedir())), path))
  return words
    .flatMap((word) => (isAbsolute(word) ? word : cwd === undefined ? [] : resolve(dir, cwd, word)))
    .filter((path) => path !== process.execPath && existsSync(path))
    .map((path) => ({ path, mayBeOutput: !isProgram(path) && !isCopied(path) }))
}

/** Undefined for what is gone, or too large to be compared by its content. */
function contentOf(path: string): Buffer | undefined {
  return isFile(path) && statSync(path).size <= LARGEST_READ ? readFileSync(path) : undefined
}

/**
 * Gives a function to call as trials end. It notes in run.json each file that has only grown at its end since now, as a
 * log does. A later change to that is no edit. Any other change may be a person's, so that file is still compared.
 */
export function watchOutputs(store: Store, files: Map<string, string>): () => void {
  const stampOf = (path: string): number | undefined => statSync(path, { throwIfNoEntry: false })?.mtimeMs
  const before = new Map([...files].map(([key, path]) => [key, contentOf(path)]))
  const stamps = new Map([...files].map(([key, path]) => [key, stampOf(path)]))
  return () => {
    const touched = [...files].filter(([key, path]) => stamps.has(key) && stamps.get(key) !== stampOf(path))
    for (const [key, path] of touched) stamps.set(key, stampOf(path))
    const changed = touched.flatMap(([key, path]) => {
      const [old, now] = [before.get(key), contentOf(path)]
      return old && now && now.length > old.length && now.subarray(0, old.length).equals(old) ? key : []
    })
    const manifest = changed.length > 0 && store.readJson(MANIFEST_FILE, manifestSchema)
    if (!manifest) return
    const { fingerprint } = manifest
    fingerprint.serverOutputs = [...new Set([...(fingerprint.serverOutputs ?? []), ...changed])]
    store.writeJson(MANIFEST_FILE, manifest)
    for (const key of changed) stamps.delete(key)
  }
}
