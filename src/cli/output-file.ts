import { type BigIntStats, statSync } from 'node:fs'
import { basename, dirname, resolve } from 'node:path'
import { Store } from '../store/store.ts'
import { UsageError } from '../system/errors.ts'
import { readSavedText } from '../system/files.ts'

/** What a command writes. */
export interface OutputKind {
  /** As in "a saved profile". */
  name: string
  isOne(text: string): boolean
}

/** Refuses, before any work is done, to replace one of the command's inputs or a file of another kind. It follows links. */
export function checkOutput(path: string, kind: OutputKind, inputs: (string | undefined)[]): void {
  const refuse = (why: string): never => {
    throw new UsageError(`${path} ${why}, so nothing was written. Choose another path.`)
  }
  const stats = statOf(path)
  if (stats?.isDirectory()) refuse('is a folder')
  if (!stats?.isFile()) return
  const isSame = (input: string | undefined): boolean => {
    const other = input === undefined ? undefined : statOf(input)
    return other?.dev === stats.dev && other.ino === stats.ino
  }
  if (inputs.some(isSame)) refuse('is an input of this command')
  if (stats.size > 0 && !kind.isOne(readSavedText(path))) refuse(`is there already, and is not ${kind.name}`)
}

/** A word of a command line need not be a path at all. */
function statOf(path: string): BigIntStats | undefined {
  try {
    return statSync(path, { bigint: true })
  } catch {
    return undefined
  }
}

/** Whole or not at all, and without what has the shape of a secret. */
export function writeOutput(path: string, text: string): void {
  new Store(dirname(resolve(path))).write(basename(path), text)
}
