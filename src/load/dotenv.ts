import { statSync } from 'node:fs'
import { join } from 'node:path'
import { readSavedText } from '../system/files.ts'
import { library } from '../system/libraries.ts'
import type { Environment } from '../system/process/environment.ts'

/** The environment, with the project's `.env` beneath it. It never changes `process.env`. */
export function readEnvironment(root: string, env: Environment = process.env): Environment {
  const file = join(root, '.env')
  // A Python virtual environment is often a folder of that name.
  if (statSync(file, { throwIfNoEntry: false })?.isDirectory() ?? true) return { ...env }
  return { ...library('dotenv').parse(readSavedText(file)), ...env }
}
