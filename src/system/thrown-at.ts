import { relative } from 'node:path'
import { fileURLToPath } from 'node:url'
import { describeError } from './errors.ts'
import { DIST_DIR } from './process/package.ts'

/** The usual stack parsers drop the parentheses in a folder's name. */
const FRAME = /^\s+at (?:.*? \(|async )?((?:file:\/\/)?\/.*?)(?:\?\w+)?:(\d+):\d+\)?$/gm

/**
 * The text of what the user's code threw, with the last line of theirs that ran. A plain `Error` that they made is a
 * message of their own, and stays as it is. Whatever loaded their code has mapped its frames to the source.
 */
export function describeThrow(error: unknown): string {
  const text = describeError(error)
  if (!(error instanceof Error)) return text
  const frames = [...String(error.stack).replace(error.message, '').matchAll(FRAME)].map(([, file = '', line]) => ({
    line,
    file: file.startsWith('file:') ? fileURLToPath(file) : file,
  }))
  const index = frames.findIndex(({ file }) => !file.includes('/node_modules/') && !file.startsWith(`${DIST_DIR}/`))
  const frame = frames[index]
  if (!frame || (index === 0 && error.constructor === Error && !('code' in error))) return text
  return `${text} (${relative(process.cwd(), frame.file)}:${frame.line})`
}
