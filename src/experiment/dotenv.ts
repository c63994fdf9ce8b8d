import { readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { parse } from 'dotenv'
import type { Environment } from './service.ts'

/** The environment, with the project's `.env` beneath it. It never changes `process.env`. */
export function readEnvironment(root: string, env: Environment = process.env): Environment {
  const file = join(root, '.env')
  // A Python virtual environment is often a folder of that name.
  if (statSync(file, { throwIfNoEntry: false })?.isDirectory() ?? true) return { ...env }
  return { ...parse(decodeText(readFileSync(file))), ...env }
}

/** Windows PowerShell saves UTF-16. TextDecoder drops a byte order mark. */
export function decodeText(bytes: Buffer): string {
  const mark = bytes.subarray(0, 2).toString('hex')
  return new TextDecoder(mark === 'fffe' ? 'utf-16le' : mark === 'feff' ? 'utf-16be' : 'utf-8').decode(bytes)
}
