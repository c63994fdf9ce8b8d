import { join, relative } from 'node:path'

/** Relative when the path is below the current folder. */
export function shortPath(...parts: string[]): string {
  const path = relative(process.cwd(), join(...parts))
  return path.startsWith('..') ? join(...parts) : path || '.'
}
