import { readdirSync, readFileSync } from 'node:fs'
import { setImmediate } from 'node:timers/promises'

// A process that has ended takes signals until its parent collects it. An orphan's parent is process 1, and that of a
// container may do so late or never. Only Linux has this trouble, and only Linux has /proc.

const isLinux = process.platform === 'linux'

function readStatus(pid: number | string): { isZombie: boolean; group: number } | null {
  try {
    const line = readFileSync(`/proc/${pid}/stat`, 'utf8')
    // The fields follow the program's name, which may hold any character.
    const [state, , group] = line.slice(line.lastIndexOf(')') + 2).split(' ')
    return { isZombie: state === 'Z', group: Number(group) }
  } catch {
    return null
  }
}

export function isZombie(pid: number): boolean {
  return readStatus(pid)?.isZombie ?? false
}

export async function holdsOnlyZombies(group: number): Promise<boolean> {
  let hasZombie = false
  for (const pid of isLinux ? readdirSync('/proc').filter(Number) : []) {
    // The guard stamps other trials' output meanwhile.
    await setImmediate()
    const status = readStatus(pid)
    if (status?.group !== group) continue
    if (!status.isZombie) return false
    hasZombie = true
  }
  return hasZombie
}
