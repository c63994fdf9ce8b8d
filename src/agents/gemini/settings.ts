import { existsSync, mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import type { AgentContext, AgentServer, BuiltIn, Program } from '../../core/agent.ts'
import { UsageError } from '../../system/errors.ts'
import { library } from '../../system/libraries.ts'
import { skillsDirOf } from '../../system/process/workspace.ts'
import { escapeRegExp } from '../../system/text/escape.ts'
import { mapStrings } from '../../system/text/json.ts'
import { BUILT_IN_NAMES } from '../built-ins.ts'
import { ownTools } from './tool-names.ts'
import { refuseExpansion } from './verbatim.ts'

const BUNDLED_SKILLS = ['skill-creator', 'antigravity-support']

export function prepare(context: AgentContext, relay: { url: string; key: string }): Omit<Program, 'command'> {
  const { homeDir, workDir, privateDir, systemPrompt, servers, model } = context
  if (existsSync(join(workDir, '.gemini'))) {
    throw new UsageError(
      'The work folder holds .gemini, whose settings could give Gemini CLI a shell. Remove it from the files of the task.',
    )
  }
  refuseExpansion(context)
  const home = join(homeDir, '.gemini')
  mkdirSync(home, { recursive: true })
  writeFileSync(join(home, 'settings.json'), JSON.stringify(configure(context)), { mode: 0o600 })
  writePolicy(context, home)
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

/** Each is tried on a call's arguments as JSON, and may not look ahead or nest repeats. A later rule beats an earlier. */
type Rule = [tool: BuiltIn, decision: 'allow' | 'deny', argsPattern: string]

function writePolicy(context: AgentContext, home: string): void {
  const under = (dir: string): string =>
    String.raw`"file_path":${escapeRegExp(JSON.stringify(`${dir}/`)).slice(0, -1)}[\w ./-]*"`
  // An arm without Read has `read_file` for saved results and skills, and must not see the work folder with it.
  const forReading: Rule[] = [
    ['Read', 'deny', '.'],
    ['Read', 'allow', under(join(home, 'tmp'))],
    ['Read', 'allow', under(skillsDirOf(context))],
    ['Read', 'deny', String.raw`/\.\./|"file_path".*"file_path"`],
  ]
  // Loading a skill adds its folder to the workspace.
  const forSkills = (['Write', 'Edit'] as const).map(
    (tool): Rule => [tool, 'deny', String.raw`"file_path":"[^"]*\.agents/`],
  )
  const rule = [
    ...(context.builtIns.includes('Read') ? [] : forReading),
    ...(context.skills.length > 0 ? forSkills : []),
  ].map(([tool, decision, argsPattern], index) => ({
    toolName: BUILT_IN_NAMES[tool],
    decision,
    argsPattern,
    priority: 800 + index,
    denyMessage: tool === 'Read' ? 'Only saved results can be read.' : 'A skill cannot be changed.',
  }))
  if (rule.length === 0) return
  mkdirSync(join(home, 'policies'))
  writeFileSync(join(home, 'policies', 'files.toml'), library('smol-toml').stringify({ rule }))
}

function configure(context: AgentContext): object {
  const { servers, skills } = context
  return {
    security: { auth: { selectedType: 'gemini-api-key' } },
    general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
    privacy: { usageStatisticsEnabled: false },
    telemetry: { enabled: false },
    // It would end a run that repeats a call, and report success.
    model: { disableLoopDetection: true },
    skills: {
      enabled: skills.length > 0,
      disabled: BUNDLED_SKILLS.filter((own) => !skills.some(({ name }) => name === own)),
    },
    experimental: { enableAgents: false },
    // With no markers it looks for GEMINI.md in no folder above its own.
    // Its search would take `@name` in a prompt for any file with that in its name.
    context: {
      includeDirectoryTree: false,
      memoryBoundaryMarkers: [],
      fileFiltering: { enableRecursiveFileSearch: false },
    },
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
