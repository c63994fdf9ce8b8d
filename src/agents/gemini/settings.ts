import { existsSync, mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import type { AgentContext, AgentServer, Program } from '../../core/agent.ts'
import { UsageError } from '../../system/errors.ts'
import { library } from '../../system/libraries.ts'
import { escapeRegExp } from '../../system/text/escape.ts'
import { mapStrings } from '../../system/text/json.ts'
import { BUILT_IN_NAMES } from '../built-ins.ts'
import { ownTools } from './tool-names.ts'

export function prepare(context: AgentContext, relay: { url: string; key: string }): Omit<Program, 'command'> {
  const { homeDir, workDir, privateDir, systemPrompt, servers, model } = context
  if (existsSync(join(workDir, '.gemini'))) {
    throw new UsageError(
      'The work folder holds .gemini, whose settings could give Gemini CLI a shell. Remove it from the files of the task.',
    )
  }
  const home = join(homeDir, '.gemini')
  mkdirSync(home, { recursive: true })
  writeFileSync(join(home, 'settings.json'), JSON.stringify(configure(context)), { mode: 0o600 })
  if (!context.builtIns.includes('Read')) keepToSavedResults(home)
  if (systemPrompt !== null) writeFileSync(join(home, 'GEMINI.md'), systemPrompt)
  return {
    args: [
      ...['--output-format', 'stream-json', '--model', model.name, '--extensions', 'none'],
      ...servers.flatMap(({ name }) => ['--allowed-mcp-server-names', name]),
    ],
    env: {
      GEMINI_API_KEY: relay.key,
      GOOGLE_GEMINI_BASE_URL: relay.url,
      GEMINI_CLI_TRUST_WORKSPACE: 'true',
      GEMINI_CLI_NO_RELAUNCH: '1',
      // Neither is there, which keeps out the machine's own.
      GEMINI_CLI_SYSTEM_SETTINGS_PATH: join(privateDir, 'system-settings.json'),
      GEMINI_CLI_SYSTEM_DEFAULTS_PATH: join(privateDir, 'system-defaults.json'),
    },
    isNoise: ({ type }) => type === 'message',
  }
}

/** An arm without Read has `read_file` for the results that the CLI saves, and must not see the work folder with it. */
function keepToSavedResults(home: string): void {
  const saved = escapeRegExp(JSON.stringify(join(home, 'tmp/')))
  // The patterns are tried on the arguments as JSON, and may not look ahead or nest repeats. A later rule beats an earlier.
  const rule = [
    ['deny', '.'],
    ['allow', String.raw`"file_path":${saved.slice(0, -1)}[\w./-]*"`],
    ['deny', String.raw`/\.\./|"file_path".*"file_path"`],
  ].map(([decision, argsPattern], index) => ({
    ...{ toolName: BUILT_IN_NAMES.Read, decision, argsPattern, priority: 800 + index },
    denyMessage: 'Only saved results can be read.',
  }))
  mkdirSync(join(home, 'policies'))
  writeFileSync(join(home, 'policies', 'files.toml'), library('smol-toml').stringify({ rule }))
}

function configure(context: AgentContext): object {
  const { servers } = context
  return {
    security: { auth: { selectedType: 'gemini-api-key' } },
    general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
    privacy: { usageStatisticsEnabled: false },
    telemetry: { enabled: false },
    // It would end a run that repeats a call, and report success.
    model: { disableLoopDetection: true },
    skills: { enabled: false },
    experimental: { enableAgents: false },
    // With no markers it looks for GEMINI.md in no folder above its own.
    context: { includeDirectoryTree: false, memoryBoundaryMarkers: [] },
    advanced: { ignoreLocalEnv: true },
    // This list both offers a tool and approves it.
    tools: { core: [...ownTools(context), ...(servers.length > 0 ? ['mcp_*'] : [])] },
    mcpServers: Object.fromEntries(servers.map((server) => [server.name, configureServer(server)])),
  }
}

function configureServer(server: AgentServer): object {
  // It has one limit, for connecting and for each call.
  const timeout = server.callTimeoutS * 1000
  if (server.transport === 'http') {
    return {
      type: server.sse ? 'sse' : 'http',
      url: expandedOnce(server.url),
      headers: expandedTwice(server.headers),
      timeout,
    }
  }
  const { command, args, env } = server
  return { ...expandedOnce({ command, args }), env: expandedTwice(env), timeout }
}

/** The CLI expands `$NAME` in all its settings, and has no escape. A default value can spell the dollar. */
const DOLLAR = `\${TRIALS_NEVER_SET:-$}`

const expandedOnce = <T>(value: T): T => mapStrings(value, (text) => text.replaceAll('$', () => DOLLAR))

/** Variables and headers are expanded again, and there a backslash protects it. */
function expandedTwice(values: Record<string, string>): Record<string, string> {
  return Object.fromEntries(
    Object.entries(values).map(([name, text]) => [name, text.replaceAll('$', () => `\\${DOLLAR}`)]),
  )
}
