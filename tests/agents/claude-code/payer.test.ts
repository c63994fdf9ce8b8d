import fs from 'node:fs'
import { expect, test } from 'vitest'
import { liveAccess } from '../../../src/agents/claude-code/credentials.ts'
import { CLAUDE } from '../../../src/agents/claude-code/executable.ts'
import { payer } from '../../../src/agents/claude-code/payer.ts'
import { findCli } from '../../../src/agents/peers.ts'
import { createProject } from '../../e2e/support/project.ts'

const KEY = { ANTHROPIC_API_KEY: 'dummy-api-key' }
const BEDROCK = { CLAUDE_CODE_USE_BEDROCK: '1', AWS_PROFILE: 'lab' }

function whoPays(env, files = {}) {
  const project = createProject(files)
  return payer({ env: { HOME: project.path('home'), ...env }, root: project.dir })
}

test.each([
  ['Microsoft Foundry', { CLAUDE_CODE_USE_FOUNDRY: '1', ANTHROPIC_FOUNDRY_RESOURCE: 'lab', AZURE_CLIENT_ID: 'a' }],
  ['Amazon Bedrock (Mantle)', { CLAUDE_CODE_USE_MANTLE: 'true', CLAUDE_CODE_SKIP_MANTLE_AUTH: '1', AWS_REGION: 'r' }],
  ['a Claude apps gateway', { CLAUDE_CODE_USE_GATEWAY: '1', ANTHROPIC_AUTH_TOKEN: 'dummy-token' }],
  ['Amazon Bedrock and Amazon Bedrock (Mantle)', { ...BEDROCK, CLAUDE_CODE_USE_MANTLE: '1' }],
  ['Claude Platform on AWS', { CLAUDE_CODE_USE_ANTHROPIC_AWS: '1', ANTHROPIC_AWS_API_KEY: 'dummy-aws-key' }],
  [
    'Claude Platform on Google Cloud',
    { CLAUDE_CODE_USE_ANTHROPIC_GOOGLE_CLOUD: '1', ANTHROPIC_GOOGLE_CLOUD_PROJECT: 'p' },
  ],
])('%s pays though a key is set, and gets its variables', (title, env) => {
  expect(whoPays({ ...KEY, ...env })).toContain(`your account at ${title} (CLAUDE_CODE_USE_`)
  expect(whoPays({ ...KEY, ...env })).not.toContain('dummy')
  expect(liveAccess({ ...KEY, ...env })).toMatchObject(env)
})

test.each([
  [{ ...KEY, CLAUDE_CODE_OAUTH_TOKEN: 'a', CLAUDE_CODE_USE_VERTEX: '0' }, 'the key in ANTHROPIC_API_KEY'],
  [
    { ...KEY, ANTHROPIC_AUTH_TOKEN: 'a', ANTHROPIC_BASE_URL: 'https://me:secret@gateway.test/v1' },
    'the token in ANTHROPIC_AUTH_TOKEN, through gateway.test',
  ],
  [{ ANTHROPIC_PROFILE: 'work' }, 'the Anthropic profile "work"'],
  [
    { ANTHROPIC_FEDERATION_RULE_ID: 'r', ANTHROPIC_ORGANIZATION_ID: 'o' },
    'the organization o, by workload identity federation',
  ],
  [{ CLAUDE_CODE_USE_POWERSHELL_TOOL: '1' }, 'your own Claude Code login'],
])('with %o, %s pays', (env, account) => {
  expect(whoPays(env)).toBe(account)
})

test.each([
  [{ ...BEDROCK, CLAUDE_CODE_USE_VERTEX: '1' }, 'it is not clear who pays'],
  [{ ...KEY, CLAUDE_CODE_USE_NEW_CLOUD: '1' }, 'CLAUDE_CODE_USE_NEW_CLOUD is on'],
  [{ CLAUDE_CODE_API_KEY_FILE_DESCRIPTOR: '3' }, 'cannot be passed on to a trial. Another account would pay: your own'],
])('%o is refused', (env, message) => {
  expect(() => whoPays(env)).toThrow(message)
})

test('an account that only a settings file names is refused, until the environment decides', () => {
  const own = { 'home/.claude/settings.json': JSON.stringify({ env: BEDROCK }) }
  expect(() => whoPays(KEY, own)).toThrow(
    /settings.json sets CLAUDE_CODE_USE_BEDROCK, AWS_PROFILE.*the key in ANTHROPIC_API_KEY/,
  )
  expect(whoPays(BEDROCK, own)).toContain('AWS_PROFILE=lab')
  expect(whoPays({ ...KEY, CLAUDE_CODE_USE_BEDROCK: '' }, own)).toBe('the key in ANTHROPIC_API_KEY')
  const alias = { '.claude/settings.json': '{ "env": { "ANTHROPIC_DEFAULT_SONNET_MODEL": "mine" } }' }
  expect(() => whoPays(KEY, alias)).toThrow('sets ANTHROPIC_DEFAULT_SONNET_MODEL')
  const helper = { '.claude/settings.local.json': '{ "apiKeyHelper": "vault read key" }' }
  expect(() => whoPays({}, helper)).toThrow('sets apiKeyHelper')
  expect(whoPays(KEY, helper)).toBe('the key in ANTHROPIC_API_KEY')
})

test("model settings are passed on with any account, and an idle provider's variables are not", () => {
  const settings = {
    ANTHROPIC_DEFAULT_SONNET_MODEL: 'mine',
    CLAUDE_CODE_EFFORT_LEVEL: 'low',
    DISABLE_PROMPT_CACHING: '1',
  }
  expect(liveAccess({ ...KEY, ...settings, AWS_PROFILE: 'lab', ANTHROPIC_MODEL: 'other' })).toEqual({
    ...KEY,
    ...settings,
  })
  expect(liveAccess({ ...BEDROCK, AWS_CONFIG_FILE: 'aws/config' }).AWS_CONFIG_FILE).toBe(`${process.cwd()}/aws/config`)
})

test("with its install script blocked, the CLI is taken from its platform's package", () => {
  const [wrapper, native] = ['', `-${process.platform}-${process.arch}`].map((end) => `@anthropic-ai/claude-code${end}`)
  const project = createProject()
  fs.rmSync(project.path('node_modules'))
  const manifest = { version: CLAUDE.since, bin: { claude: 'claude.exe' }, optionalDependencies: { [native]: '1' } }
  project.write(`node_modules/${wrapper}/package.json`, JSON.stringify(manifest))
  project.write(`node_modules/${wrapper}/claude.exe`, '#!/bin/sh\nexit 1')
  project.write(`node_modules/${native}/package.json`, '{}')
  project.write(`node_modules/${native}/claude`, '#!/bin/sh')
  expect(findCli(CLAUDE, { env: {}, root: project.dir })).toBe(project.path('node_modules', native, 'claude'))
})
