import { setTimeout as sleep } from 'node:timers/promises'
import { monotonicNow } from './clock.ts'
import { holdsOnlyZombies } from './zombies.ts'

/** How long a process group has to end on SIGTERM. */
export const GRACE_MS = 5000

/** SIGTERM to the group that `pid` leads, and SIGKILL to what is left of it after the grace. */
export async function stopGroup(pid: number | undefined): Promise<void> {
  if (pid === undefined || !signalProcess(-pid, 'SIGTERM')) return
  const deadline = monotonicNow() + GRACE_MS
  for (let look = 1; monotonicNow() < deadline; look++) {
    await sleep(10)
    if (!signalProcess(-pid, 0)) return
    // This reads every process's status, so it is done less often.
    if (look % 5 === 0 && (await holdsOnlyZombies(pid))) break
  }
  signalProcess(-pid, 'SIGKILL')
}

/** False when the process is gone. A negative `pid` names the group that it leads. */
export function signalProcess(pid: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(pid, signal)
  } catch {
    return false
  }
}
