import { spawnSync } from 'node:child_process'
import fs from 'node:fs'
import os from 'node:os'
import { join } from 'node:path'
import { afterEach, expect, onTestFinished, test, vi } from 'vitest'
import { sha256 } from '../../src/system/text/digest.ts'

const host = vi.hoisted(() => ({ name: '' }))
vi.mock('node:os', async (original) => ({ ...(await original()), hostname: () => host.name }))

const { platform } = process
const DEAD = spawnSync('true').pid

afterEach(() => {
  Object.defineProperty(process, 'platform', { value: platform })
  vi.unstubAllEnvs()
})

/** The module as a new process loads it on a host of this name. With `uuid`, that is a Mac. */
function startOn(name: string, uuid?: string) {
  host.name = name
  if (uuid) {
    const dir = fs.mkdtempSync(join(os.tmpdir(), 'ioreg-'))
    onTestFinished(() => fs.rmSync(dir, { recursive: true }))
    fs.writeFileSync(join(dir, 'ioreg'), `#!/bin/sh\necho '  "IOPlatformUUID" = "${uuid}"'\n`, { mode: 0o755 })
    vi.stubEnv('PATH', dir)
    Object.defineProperty(process, 'platform', { value: 'darwin' })
  }
  vi.resetModules()
  return import('../../src/store/owner.ts')
}

test('a Mac knows its own dead run on another network, and leaves that of another Mac alone', async () => {
  const dead = { machine: (await startOn('laptop.home', 'A-1')).MACHINE, pid: DEAD }
  const moved = await startOn('dhcp-7.office', 'A-1')
  expect([moved.MACHINE, moved.mayBeRunning(dead)]).toEqual([dead.machine, false])
  expect(moved.mayBeRunning({ ...dead, pid: process.pid })).toBe(true)
  expect((await startOn('laptop.home', 'B-2')).mayBeRunning(dead)).toBe(true)
})

test('a Mac knows a dead run that was stored under its host name', async () => {
  const { mayBeRunning } = await startOn('laptop.home', 'A-1')
  expect(mayBeRunning({ machine: sha256('laptop.home').slice(0, 8), pid: DEAD })).toBe(false)
})

test.runIf(platform === 'linux')('Linux knows a dead run of this boot under any host name', async () => {
  const dead = { ...(await startOn('before')).currentOwner(), pid: DEAD }
  const { mayBeRunning } = await startOn('after')
  expect([mayBeRunning(dead), mayBeRunning({ ...dead, boot: 'another' })]).toEqual([false, true])
})
