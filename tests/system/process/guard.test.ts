import { existsSync } from 'node:fs'
import { expect, onTestFinished, test, vi } from 'vitest'
import { Guard } from '../../../src/system/process/guard.ts'

function setVariable(name, value) {
  vi.stubEnv(name, value)
  onTestFinished(() => vi.unstubAllEnvs())
}

test('a guard that is closed before it is ready leaves no folder', async () => {
  const guard = new Guard()
  expect(existsSync(guard.makeDir())).toBe(true)
  await guard.close()
  expect(existsSync(guard.tempDir)).toBe(false)
})

test('a guard whose process cannot start says so, and leaves no folder', async () => {
  setVariable('NODE_OPTIONS', '--require ./no-such-file.cjs')
  const guard = new Guard()
  await expect(guard.ready()).rejects.toThrow('The guard process did not start')
  await guard.close()
  expect(existsSync(guard.tempDir)).toBe(false)
})

test('a TMPDIR that does not exist is named', () => {
  setVariable('TMPDIR', '/no/such/folder')
  expect(() => new Guard()).toThrow('Check that TMPDIR names a writable folder')
})
