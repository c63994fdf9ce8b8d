import { readdir, readFile, stat } from 'node:fs/promises'
import { join } from 'node:path'
import type { FileSet } from '../../grading/evidence.ts'
import { hasCode } from '../../system/errors.ts'

const MAX_FILES = 5000
const MAX_BYTES = 64 * 2 ** 20

/** The regular files in a work folder. Links are never followed, so nothing outside it is read. `skipped` are copies of data. One command can pass the limits, and its trial is still a result, so a shell's `takesWhatFits`. */
export async function readWorkFiles(workDir: string, skipped: string[] = [], takesWhatFits = false): Promise<FileSet> {
  const files: FileSet = new Map()
  let bytes = 0
  const walk = async (prefix: string): Promise<void> => {
    for (const entry of await readdir(join(workDir, prefix), { withFileTypes: true })) {
      const name = prefix + entry.name
      if (skipped.includes(join(workDir, name))) continue
      try {
        if (entry.isDirectory()) await walk(`${name}/`)
        if (!entry.isFile()) continue
        const { size } = await stat(join(workDir, name))
        if (bytes + size > MAX_BYTES || files.size >= MAX_FILES) {
          if (takesWhatFits) continue
          throw new Error(`The work folder is over the limit of ${MAX_FILES} files or ${MAX_BYTES / 2 ** 20} MiB.`)
        }
        bytes += size
        files.set(name, await readFile(join(workDir, name)))
      } catch (error) {
        // A server that outlives the agent may still be tidying up.
        if (!hasCode(error, 'ENOENT')) throw error
      }
    }
  }
  await walk('')
  return files
}

export function changedFiles(before: FileSet, after: FileSet): FileSet {
  return new Map([...after].filter(([name, content]) => !before.get(name)?.equals(content)))
}
