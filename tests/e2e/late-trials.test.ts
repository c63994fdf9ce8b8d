import { setTimeout as sleep } from 'node:timers/promises'
import { expect, test } from 'vitest'
import { says, startModel } from './support/model.ts'
import { plainFolder } from './support/plain-folder.ts'

test.runIf(process.platform === 'linux')(
  'a trial that may have queued does not pass on time that it was only lent',
  async () => {
    const model = await startModel({ answer: () => sleep(500, says('ok')) })
    const arm = { shell: { commands: ['cat'] } }
    const tasks = [{ id: 't', prompt: 'Hi.', followUps: Array(5).fill('More.'), contains: 'ok' }]
    const project = plainFolder({ 'trials.yaml': JSON.stringify({ arms: { a: arm, b: arm }, tasks }) })
    const env = { ...model.env, TRIALS_TIMEOUT_S: '2.8', TRIALS_RETRIES: '0' }
    const { all } = await project.run(['--agent', 'api'], env)
    const ends = project
      .records('runs/a')
      .map(({ status, success, evidence }) => [status, success.pass, evidence?.timedOut])
    expect(ends, all).toEqual(Array(2).fill(['completed', false, true]))
  },
)
