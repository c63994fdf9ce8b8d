import { mkdtempSync, readFileSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { prepareCommand } from '../../../src/agents/claude-code/command.ts'

test.each([
  [{}, '/trial/home/.cache'],
  [{ HOME: '/home/me' }, '/home/me/.cache'],
  [{ HOME: '/home/me', XDG_CACHE_HOME: '/caches' }, '/caches'],
])("a server with %j keeps its cache in %s, whatever the CLI's is", (env, cache) => {
  const privateDir = mkdtempSync(join(tmpdir(), 'command-'))
  onTestFinished(() => rmSync(privateDir, { recursive: true }))
  const command = prepareCommand({
    ...{ privateDir, homeDir: '/trial/home', tempDir: '/trial/tmp', root: process.cwd(), env: {}, taskEnv: {} },
    ...{ systemPrompt: null, builtIns: [], skills: [], toolSearch: 'false' },
    model: { name: 'scripted', scripted: { url: 'http://127.0.0.1:1', key: 'none' } },
    servers: [{ name: 'time', transport: 'stdio', command: 'uvx', args: [], env, startTimeoutS: 1, callTimeoutS: 1 }],
  })
  const { mcpServers } = JSON.parse(readFileSync(join(privateDir, 'mcp.json'), 'utf8'))
  expect({ ...command.env, ...mcpServers.time.env }.XDG_CACHE_HOME).toBe(cache)
})

test.each([
  ['MCP_TIMEOUT', 'startTimeoutS'],
  ['MCP_TOOL_TIMEOUT', 'callTimeoutS'],
])('a task that sets %s is told to use %s', (variable, option) => {
  const privateDir = mkdtempSync(join(tmpdir(), 'command-'))
  onTestFinished(() => rmSync(privateDir, { recursive: true }))
  const model = { name: 'scripted', scripted: { url: 'http://127.0.0.1:1', key: 'none' } }
  const context = {
    privateDir,
    model,
    root: process.cwd(),
    env: {},
    servers: [],
    builtIns: [],
    skills: [],
    systemPrompt: null,
  }
  expect(() => prepareCommand({ ...context, taskEnv: { [variable]: '5000' } })).toThrow(
    `agentEnv sets ${variable}. Remove it, and give the server the option ${option}`,
  )
})
