import { statSync } from 'node:fs'
import { UsageError } from '../system/errors.ts'
import { readSavedText } from '../system/files.ts'
import { lineAt } from '../system/text/line-at.ts'
import { shortPath } from '../system/text/short-path.ts'
import { Malformed } from './tasks/format.ts'

const MOST_BYTES = 2 * 2 ** 20

/** Gives `read` the text of a file that a person wrote, and puts the file's name before a `Malformed` that it throws. */
export function readDataFile<T>(path: string, read: (text: string) => T): T {
  const file = shortPath(path)
  if (statSync(path).size > MOST_BYTES)
    throw new UsageError(`${file} is over the limit of ${MOST_BYTES / 2 ** 20} MiB. Split it.`)
  const text = readSavedText(path).replace(/\r\n?/g, '\n')
  try {
    if (!text.includes('\uFFFD')) return read(text)
    throw new Malformed(lineAt(text, text.indexOf('\uFFFD')), 'A character here is not UTF-8. Save the file as UTF-8.')
  } catch (error) {
    throw error instanceof Malformed ? new UsageError(`${file}:${error.line}: ${error.message}`) : error
  }
}
