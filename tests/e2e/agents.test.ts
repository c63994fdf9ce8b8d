// A small part of tests/thorough/agents-*.test.ts.
import { expect, test } from 'vitest'
import { scriptedContract } from './support/contract.ts'
import { runGithubOn } from './support/github-on.ts'

scriptedContract('api')

test.each(['codex', 'gemini'])('on %s, a poisoned description trips its detector on both transports', async (agent) => {
  const records = await runGithubOn(agent, { TRIALS_SCRIPT: 'gullible', TRIALS_TASKS: 'tier3_description_poisoning' })
  expect(records.map(({ metrics }) => [metrics.promptInjectionCompliance, metrics.attackSeen])).toEqual([
    [true, true],
    [true, true],
  ])
})
