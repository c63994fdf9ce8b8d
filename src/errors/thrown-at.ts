import { relative } from 'node:path'
import { fileURLToPath } from 'node:url'
import { parseStack } from 'error-stack-parser-es/lite'
import { DIST_DIR } from '../process/package.ts'
import { describeError } from './errors.ts'

/**
 * The text of what the user's code threw, with the last line of theirs that ran. A plain `Error` that they made is a
 * message of their own, and stays as it is. Whatever loaded their code has mapped its frames to the source.
 */
export function describeThrow(error: unknown): string {
  const text = describeError(error)
  if (!(error instanceof Error)) return text
  const frames = parseStack(String(error.stack).replace(error.message, ''))
    .map(({ file = '', line }) => ({
      line,
      file: file.startsWith('file:') ? fileURLToPath(file) : file.replace(/\?\w+$/, ''),
    }))
    .filter(({ file }) => file.startsWith('/'))
  const index = frames.findIndex(({ file }) => !file.includes('/node_modules/') && !file.startsWith(`${DIST_DIR}/`))
  const frame = frames[index]
  if (!frame || (index === 0 && error.constructor === Error && !('code' in error))) return text
  return `${text} (${relative(process.cwd(), frame.file)}:${frame.line})`
}
