import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { currentOwner, mayBeRunning } from '../../../src/store/owner.ts'
import { stopGroup } from '../../../src/system/process/group.ts'
import { holdsOnlyZombies } from '../../../src/system/process/zombies.ts'

// The grace never ends, so a wait for it would never end either.
vi.mock('../../src/process/clock.ts', async (original) => ({ ...(await original()), monotonicNow: () => 0 }))

/** Starts a group's leader under a parent that never collects it, as process 1 of many containers does not. */
async function startNeglected() {
  const script = `
    const { pid } = require('node:child_process').spawn('sleep', ['600'], { detached: true })
    require('node:fs').writeSync(1, String(pid))
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0)`
  const parent = spawn(process.execPath, ['-e', script])
  const pid = Number(String(await once(parent.stdout, 'data')))
  onTestFinished(() => {
    process.kill(pid, 'SIGKILL')
    parent.kill('SIGKILL')
  })
  return pid
}

describe.runIf(process.platform === 'linux')('a process that has ended, and that nobody collects', () => {
  test('does not hold up the end of its group', async () => {
    const pid = await startNeglected()
    expect(await holdsOnlyZombies(pid)).toBe(false)
    await stopGroup(pid)
    expect([process.kill(-pid, 0), await holdsOnlyZombies(pid)]).toEqual([true, true])
  })

  test('no longer owns a run folder or a sandbox', async () => {
    const owner = { ...currentOwner(), pid: await startNeglected() }
    expect(mayBeRunning(owner)).toBe(true)
    await stopGroup(owner.pid)
    expect(mayBeRunning(owner)).toBe(false)
  })
})
