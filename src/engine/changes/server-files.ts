import { existsSync, statSync } from 'node:fs'
import { homedir } from 'node:os'
import { isAbsolute, resolve } from 'node:path'
import type { HttpConfig } from '../../core/server.ts'
import { MANIFEST_FILE } from '../../store/layout.ts'
import { manifestSchema } from '../../store/manifest.ts'
import type { Store } from '../../store/store.ts'
import { isUnder } from '../../system/files.ts'
import { resolveCommand } from '../../tools/mcp/config.ts'
import { isScript } from '../../tools/mcp/data/copies.ts'
import { withHome } from '../../tools/mcp/data/redirect.ts'
import { hashFiles } from './fingerprint.ts'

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

/**
 * Gives a function to call as trials end. It notes in run.json each file whose content has changed since now, which is
 * taken for the server's own output, such as a log. A later change to that is no edit.
 */
export function watchOutputs(store: Store, files: Map<string, string>): () => void {
  const stampOf = (path: string): number | undefined => statSync(path, { throwIfNoEntry: false })?.mtimeMs
  const before = hashFiles([...files])
  const stamps = new Map([...files].map(([key, path]) => [key, stampOf(path)]))
  return () => {
    const touched = [...files].filter(([key, path]) => stamps.has(key) && stamps.get(key) !== stampOf(path))
    for (const [key, path] of touched) stamps.set(key, stampOf(path))
    const changed = Object.entries(hashFiles(touched)).flatMap(([key, hash]) => (hash === before[key] ? [] : key))
    const manifest = changed.length > 0 && store.readJson(MANIFEST_FILE, manifestSchema)
    if (!manifest) return
    const { fingerprint } = manifest
    fingerprint.serverOutputs = [...new Set([...(fingerprint.serverOutputs ?? []), ...changed])]
    store.writeJson(MANIFEST_FILE, manifest)
    for (const key of changed) stamps.delete(key)
  }
}
