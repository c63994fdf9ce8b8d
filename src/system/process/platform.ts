import { UsageError } from '../errors.ts'

/** Call it before starting an agent or a server: without process groups, a time limit would stop nothing. */
export function requireProcessGroups(): void {
  if (process.platform !== 'win32') return
  throw new UsageError('Windows has no process groups to guard trials with. Run under WSL.')
}
