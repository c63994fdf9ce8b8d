import { hostname } from 'node:os'
import { z } from 'zod'
import { hasCode } from '../errors/errors.ts'
import { sha256 } from '../text/digest.ts'

/** The process that holds a run folder or a sandbox. */
export const ownerSchema = z.object({ machine: z.string(), pid: z.int().positive() })
export type Owner = z.infer<typeof ownerSchema>

/** Tells machines apart without naming them, since run folders get published. */
export const MACHINE = sha256(hostname()).slice(0, 8)

export function currentOwner(): Owner {
  return { machine: MACHINE, pid: process.pid }
}

/** False only when the owner is known to be gone. A process on another machine may be running. */
export function mayBeRunning({ machine, pid }: Owner): boolean {
  if (machine !== MACHINE) return true
  try {
    return process.kill(pid, 0)
  } catch (error) {
    return !hasCode(error, 'ESRCH')
  }
}
