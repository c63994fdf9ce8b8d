import fs from 'node:fs'
import { execa } from 'execa'
import { expect, test } from 'vitest'
import { liveAccess } from '../../src/agents/claude-code/credentials.ts'
import { CLAUDE } from '../../src/agents/claude-code/executable.ts'
import { findCli } from '../../src/agents/peers.ts'
import { says, startModel } from '../e2e/support/model.ts'
import { createProject, REPO } from '../e2e/support/project.ts'
import { RUN, shopProject } from '../e2e/support/source.ts'

// The real CLI, against a loopback endpoint and with credentials made up here.

const KEY = { ANTHROPIC_API_KEY: 'dummy-api-key' }
const AWS = { AWS_REGION: 'eu-west-1', AWS_EC2_METADATA_DISABLED: 'true' }

test.each([
  ['FOUNDRY', 'ANTHROPIC_FOUNDRY_BASE_URL', { ...KEY, ANTHROPIC_FOUNDRY_API_KEY: 'dummy-own' }],
  ['MANTLE', 'ANTHROPIC_BEDROCK_MANTLE_BASE_URL', { ...KEY, ...AWS, AWS_BEARER_TOKEN_BEDROCK: 'dummy-own' }],
  [
    'ANTHROPIC_AWS',
    'ANTHROPIC_AWS_BASE_URL',
    { ...KEY, ...AWS, ANTHROPIC_AWS_API_KEY: 'dummy-own', ANTHROPIC_AWS_WORKSPACE_ID: 'w' },
  ],
  ['', 'ANTHROPIC_BASE_URL', { ANTHROPIC_PROFILE: 'work' }],
])('the request for %s goes to %s with its own credential', async (provider, address, variables) => {
  const [model, project] = [await startModel({ answer: () => says('Hello.') }), createProject()]
  const token = { type: 'oauth_token', access_token: 'dummy-own', expires_at: Math.round(Date.now() / 1000) + 1e6 }
  project.write('home/.config/anthropic/configs/work.json', '{ "authentication": { "type": "user_oauth" } }')
  project.write('home/.config/anthropic/credentials/work.json', JSON.stringify(token))
  fs.chmodSync(project.path('home/.config/anthropic/credentials/work.json'), 0o600)
  const user = { ...variables, HOME: project.path('home'), [address]: model.url, CLAUDE_CODE_MAX_RETRIES: '0' }
  const env = {
    ...{ HTTP_PROXY: model.url, HTTPS_PROXY: model.url, NO_PROXY: '127.0.0.1', PATH: process.env.PATH },
    ...{ CLAUDE_CONFIG_DIR: project.path('config'), CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1' },
    ...liveAccess({ ...user, ...(provider && { [`CLAUDE_CODE_USE_${provider}`]: '1' }) }),
  }
  const options = { env, extendEnv: false, cwd: project.dir, input: 'Hi', reject: false, all: true, timeout: 60_000 }
  const { all } = await execa(findCli(CLAUDE, { env: {}, root: REPO }), ['-p', '--model', 'claude-sonnet-4-6'], options)
  const headers = JSON.stringify(model.requests.map((request) => request.headers))
  expect(headers, all).toContain('dummy-own')
  expect(headers).not.toContain('dummy-api-key')
})

test("a gateway's model settings reach the request and the report, and a resume must keep them", async () => {
  const [model, project] = [await startModel(), shopProject()]
  const env = { ...model.env, ...KEY, TRIALS_MODEL: 'sonnet', ANTHROPIC_DEFAULT_SONNET_MODEL: 'claude-sonnet-4-6' }
  const { exitCode, all } = await project.run({ ...env, CLAUDE_CODE_EFFORT_LEVEL: 'low', DISABLE_PROMPT_CACHING: '1' })
  expect(exitCode, all).toBe(0)
  expect(all).toContain(
    `Who pays for sonnet on claude-code: the key in ANTHROPIC_API_KEY, through ${new URL(model.url).host}`,
  )
  expect(model.requests[0].body).toMatchObject({ model: 'claude-sonnet-4-6', output_config: { effort: 'low' } })
  expect(model.requests[0].text).not.toContain('cache_control')
  expect(project.read(`${RUN}/report.md`)).toMatch(/Model settings: .*LEVEL low/)
  expect((await project.run({ ...env, TRIALS_N: '2' })).all).toContain(
    'CLAUDE_CODE_EFFORT_LEVEL was low, and is now unset',
  )
})
