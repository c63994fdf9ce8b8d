import { SourceMap, type SourceMapPayload } from 'node:module'
import { relative } from 'node:path'
import { fileURLToPath } from 'node:url'
import { DIST_DIR } from '../process/package.ts'
import { describeError } from './errors.ts'

/** A frame's file, without the query that Vite may add, and its line and column. */
const FRAME = /^ +at (?:async )?(?:[^(/]* \()?((?:file:\/\/)?\/.+?)(?:\?\w+)?:(\d+):(\d+)\)?$/gm

const sourceMaps = new Map<string, unknown>()

/** For a compiled file whose stack frames nobody maps. Vitest's worker maps its own. */
export function keepSourceMap(file: string, map: unknown): void {
  sourceMaps.set(file, map)
}

/**
 * The text of what the user's code threw, with the last line of theirs that ran. A plain `Error` that they made is a
 * message of their own, and stays as it is.
 */
export function describeThrow(error: unknown): string {
  const text = describeError(error)
  if (!(error instanceof Error)) return text
  const frames = [...String(error.stack).replace(error.message, '').matchAll(FRAME)]
  for (const [index, [, place = '', line, column]] of frames.entries()) {
    const file = place.startsWith('file:') ? fileURLToPath(place) : place
    if (file.includes('/node_modules/') || file.startsWith(`${DIST_DIR}/`)) continue
    if (index === 0 && error.constructor === Error && !('code' in error)) break
    return `${text} (${relative(process.cwd(), file)}:${lineAsWritten(file, Number(line), Number(column))})`
  }
  return text
}

function lineAsWritten(file: string, line: number, column: number): number {
  const map = sourceMaps.get(file)
  const entry = map ? new SourceMap(map as SourceMapPayload).findEntry(line - 1, column - 1) : {}
  return 'originalLine' in entry ? Number(entry.originalLine) + 1 : line
}
