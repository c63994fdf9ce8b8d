import { expect, onTestFinished, test } from 'vitest'
import { checkAgents } from '../../../src/engine/run/agents.ts'
import { Guard } from '../../../src/system/process/guard.ts'

test('Windows is refused before an agent is checked or a server is started', async () => {
  const { platform } = process
  Object.defineProperty(process, 'platform', { value: 'win32' })
  onTestFinished(() => void Object.defineProperty(process, 'platform', { value: platform }))
  for (const start of [async () => new Guard(), () => checkAgents({})]) {
    await expect(start()).rejects.toThrow('Windows has no process groups to guard trials with. Run under WSL.')
  }
})
