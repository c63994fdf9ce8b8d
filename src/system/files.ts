import { existsSync, readFileSync, statSync } from 'node:fs'

export function isFile(path: string): boolean {
  return statSync(path, { throwIfNoEntry: false })?.isFile() ?? false
}

/** A file that a person saved. Windows PowerShell saves UTF-16, and TextDecoder drops a byte order mark. */
export function readSavedText(path: string): string {
  const bytes = readFileSync(path)
  const mark = bytes.subarray(0, 2).toString('hex')
  return new TextDecoder(mark === 'fffe' ? 'utf-16le' : mark === 'feff' ? 'utf-16be' : 'utf-8').decode(bytes)
}

/** Whether a path is that folder, or below it. Both are whole paths. */
export function isUnder(folder: string, path: string): boolean {
  return path === folder || path.startsWith(folder.endsWith('/') ? folder : `${folder}/`)
}

export function isFolder(path: string): boolean {
  return existsSync(path) && statSync(path).isDirectory()
}
