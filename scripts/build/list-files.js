import { readdirSync } from 'node:fs'
import { join } from 'node:path'

/** The paths of the files below a folder, but for the experiments' runs. @type {(folder: string) => string[]} */
export function listFiles(folder) {
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    if (!entry.isDirectory()) return [entry.name]
    return entry.name === 'runs' ? [] : listFiles(join(folder, entry.name)).map((file) => join(entry.name, file))
  })
}
