import { expect, test } from 'vitest'
import { checkPeers } from '../../src/agents/peers.ts'
import { apiAgent, modelSecretNames } from '../../src/agents/registry.ts'
import { defineTask } from '../../src/core/complete-task.ts'
import { stdio } from '../../src/core/server.ts'
import { checkAgents, describePayers } from '../../src/engine/run/agents.ts'
import { makePlan } from '../../src/engine/run/plan.ts'
import { readSettings } from '../../src/load/request.ts'
import { createProject, REPO } from '../e2e/support/project.ts'

function planOf(arm, env = {}, root = REPO) {
  const arms = { a: { servers: { shop: stdio({ command: 'server' }) }, ...arm } }
  const experiment = { name: 'shop', arms, tasks: [defineTask({ id: 'one', prompt: 'Go.', script: () => {} })] }
  return makePlan(
    { experiment, root, file: `${root}/experiment.ts` },
    { PATH: process.env.PATH, ...env },
    readSettings(experiment, env),
  )
}

test.each([
  [{ agent: 'codex', toolSearch: 'auto' }, {}, "Give the arm toolSearch: 'false'"],
  [{ agent: 'gemini' }, { TRIALS_TOOL_SEARCH: 'true' }, 'has no tool search'],
  [{ agent: 'codex', builtIns: ['Read'] }, {}, 'has no built-in Read'],
  [{ agent: 'codex' }, { TRIALS_CODEX: '/no/such' }, 'npm install -D @openai/codex@latest'],
  [{ agent: 'gemini' }, { TRIALS_GEMINI: '/no/such' }, 'npm install -D @google/gemini-cli@latest'],
  [{ agent: 'codex' }, { TRIALS_MODEL: 'gpt-5.5' }, 'Set OPENAI_API_KEY'],
  [{ agent: 'gemini' }, { TRIALS_MODEL: 'gemini-2.5-pro' }, 'Set GEMINI_API_KEY'],
  [{ agent: 'api' }, { TRIALS_MODEL: 'claude-sonnet-4-6', OPENAI_API_KEY: 'other' }, 'Set ANTHROPIC_API_KEY'],
  [{ agent: 'api' }, { TRIALS_MODEL: 'llama3.2' }, 'set OPENAI_COMPATIBLE_BASE_URL'],
  [{ agent: 'api' }, { TRIALS_MODEL: 'llama3.2', OPENAI_COMPATIBLE_BASE_URL: 'localhost:11434' }, 'start with http'],
])('%j with %j is refused with the fix', async (arm, env, fix) => {
  await expect(checkAgents(planOf(arm, env))).rejects.toThrow(fix)
})

test('a CLI that is too old is refused', async () => {
  const project = createProject({ old: '#!/bin/sh\necho codex-cli 0.99.0' })
  await expect(checkAgents(planOf({ agent: 'codex' }, { TRIALS_CODEX: project.path('old') }))).rejects.toThrow(
    /is version 0\.99\.0, and 0\.177\.3 or later is needed.*npm install -D @openai\/codex/s,
  )
})

test('one line installs all that is missing or too old', () => {
  const peers = [
    { name: 'ai', since: '99.0.0', spec: 'ai@99' },
    { name: 'vitest', since: '4.0.0', spec: 'vitest@4' },
    { name: '@vitest-trials/absent', since: '1.0.0', spec: '@vitest-trials/absent@1' },
  ]
  expect(() => checkPeers('api', peers, REPO)).toThrow(/\nRun: npm install -D ai@99 @vitest-trials\/absent@1$/)
})

test("a bare name goes to the user's own endpoint if they have one, and a prefix always decides", () => {
  const payer = (model, env) => describePayers(planOf({ agent: 'api' }, { TRIALS_MODEL: model, ...env }))[0]
  const keyed = { OPENAI_API_KEY: 'a-key' }
  const local = { ...keyed, OPENAI_COMPATIBLE_BASE_URL: 'http://127.0.0.1:11434/v1' }
  expect(payer('gpt-5', keyed)).toBe('gpt-5 on api: the key in OPENAI_API_KEY, at https://api.openai.com')
  expect(payer('gpt-oss:20b', local)).toBe('gpt-oss:20b on api: no key, at http://127.0.0.1:11434')
  expect(payer('openai/gpt-5', local)).toContain('api.openai.com')
})

test('apiAgent refuses wrong options', () => {
  expect(() => apiAgent({ model: 'gpt-5' })).toThrow('Expected a model of the AI SDK')
  expect(() => apiAgent({ steps: 3 })).toThrow('steps')
})

test('a server may have the key of a vendor whose agent is on no arm', () => {
  expect(modelSecretNames()).not.toContain('OPENAI_API_KEY')
  expect(modelSecretNames([apiAgent()])).toContain('OPENAI_API_KEY')
})
