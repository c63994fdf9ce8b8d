import { homedir } from 'node:os'
import { basename, dirname, join, sep } from 'node:path'

const CLIENT_FOLDER = /^\.(vscode|cursor|gemini|codex|zed|opencode|claude|claude-plugin|devcontainer)$/
const SETTINGS_FOLDERS = ['.config', '.codeium', '.gemini', 'Library/Application Support']

/** The folder that a config is kept in. Most clients keep theirs in a folder of their own, one level below it. */
export function folderAround(file: string): string {
  return CLIENT_FOLDER.test(basename(dirname(file))) ? dirname(dirname(file)) : dirname(file)
}

/** The project that a config's servers work on. A user's own config serves whichever project is open. */
export function projectOf(file: string): string {
  const folder = folderAround(file)
  const home = homedir()
  const isUsers = folder === home || SETTINGS_FOLDERS.some((name) => folder.startsWith(join(home, name) + sep))
  return isUsers ? process.cwd() : folder
}
