import { spawnSync } from 'node:child_process'
import { existsSync, readFileSync, readlinkSync } from 'node:fs'
import { hostname } from 'node:os'
import { z } from 'zod'
import { hasCode } from '../system/errors.ts'
import { isZombie } from '../system/process/zombies.ts'
import { sha256 } from '../system/text/digest.ts'

/** The process that holds a run folder or a sandbox. */
export const ownerSchema = z.object({ machine: z.string(), boot: z.string().optional(), pid: z.int().positive() })
export type Owner = z.infer<typeof ownerSchema>

/** Tells machines apart without naming them, since run folders get published. */
const conceal = (name: string): string => sha256(name).slice(0, 8)

/** A Mac takes its host name from the network that it is on. */
function hardwareId(): string | undefined {
  if (process.platform !== 'darwin') return undefined
  const env = { PATH: `${process.env.PATH}:/usr/sbin` }
  const { stdout } = spawnSync('ioreg', ['-rd1', '-c', 'IOPlatformExpertDevice'], { env, encoding: 'utf8' })
  return /"IOPlatformUUID" = "(.+)"/.exec(stdout)?.[1]
}

/** On Linux, this is shared by exactly those processes whose ids mean the same, whatever the host is called. */
function bootId(): string | undefined {
  const [boot, namespace] = ['/proc/sys/kernel/random/boot_id', '/proc/self/ns/pid']
  return existsSync(boot) && existsSync(namespace) ? readFileSync(boot, 'utf8') + readlinkSync(namespace) : undefined
}

export const MACHINE = conceal(hardwareId() ?? hostname())

export function currentOwner(): Owner {
  const boot = bootId()
  return { machine: MACHINE, ...(boot && { boot: conceal(boot) }), pid: process.pid }
}

/** Earlier releases knew every machine by its host name. */
export function isOnThisMachine({ machine, boot }: Owner): boolean {
  return [MACHINE, conceal(hostname())].includes(machine) || (boot !== undefined && boot === currentOwner().boot)
}

/** False only when the owner is known to be gone. A process on another machine may be running. */
export function mayBeRunning(owner: Owner): boolean {
  if (!isOnThisMachine(owner)) return true
  try {
    return process.kill(owner.pid, 0) && !isZombie(owner.pid)
  } catch (error) {
    return !hasCode(error, 'ESRCH')
  }
}
