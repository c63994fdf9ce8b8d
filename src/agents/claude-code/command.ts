import { mkdirSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { max } from 'd3-array'
import type { AgentContext, AgentServer } from '../../core/agent.ts'
import type { TimeLimits } from '../../core/endpoint.ts'
import { refusePinned, UsageError } from '../../system/errors.ts'
import type { Environment } from '../../system/process/environment.ts'
import type { Command } from '../../system/process/protocol.ts'
import { skillsDirOf } from '../../system/process/workspace.ts'
import { mapStrings } from '../../system/text/json.ts'
import { findCli } from '../peers.ts'
import type { ModelAccess } from './credentials.ts'
import { liveAccess, scriptedAccess } from './credentials.ts'
import { debugLogOf } from './debug-log.ts'
import { CLAUDE } from './executable.ts'
import { PLUGIN, RESOURCE_TOOLS, SKILL, serverName, serverPrefix, TOOL_SEARCH } from './tool-names.ts'
import { takesLines } from './verbatim.ts'

export function ownTools({
  builtIns,
  followsUp,
  skills,
}: Pick<AgentContext, 'builtIns' | 'followsUp' | 'skills'>): string[] {
  const forSkills = skills.length > 0 ? ['Read', SKILL] : []
  return [...new Set([...builtIns, ...(followsUp ? ['Read', ...RESOURCE_TOOLS] : []), ...forSkills, TOOL_SEARCH])]
}

export function timeLimits({ MCP_TIMEOUT, MCP_TOOL_TIMEOUT }: Environment): Partial<TimeLimits> {
  const seconds = (ms: string | undefined): number | undefined => (Number(ms) > 0 ? Number(ms) / 1000 : undefined)
  return { startTimeoutS: seconds(MCP_TIMEOUT), callTimeoutS: seconds(MCP_TOOL_TIMEOUT) }
}

/** Writes the CLI's private files, and returns the command that starts it. The prompt goes on standard input. */
export function prepareCommand(context: AgentContext): Omit<Command, 'cwd'> {
  const { model, env, privateDir, servers, systemPrompt } = context
  const access = model.scripted ? scriptedAccess(model.scripted, env) : liveAccess(env)
  const save = (name: string, content: string): string => {
    writeFileSync(join(privateDir, name), content, { mode: 0o600 })
    return join(privateDir, name)
  }
  const mcpServers = Object.fromEntries(
    servers.map((server) => [serverName(server.name), serverConfig(server, access, context)]),
  )
  return {
    command: findCli(CLAUDE, context),
    args: [
      ...['--strict-mcp-config', '--mcp-config', save('mcp.json', JSON.stringify({ mcpServers }))],
      ...(systemPrompt === null ? [] : ['--append-system-prompt-file', save('system.txt', systemPrompt)]),
      ...buildArguments(context),
    ],
    env: buildEnvironment(context, access),
  }
}

function buildArguments(context: AgentContext): string[] {
  const { model, builtIns, servers } = context
  const [tools, hasSkills] = [ownTools(context), context.skills.length > 0]
  const debugLog = debugLogOf(context)
  // Reading is confined to the work folder unless a rule widens it, and only an Edit rule confines Write.
  const writing = builtIns.includes('Write') || builtIns.includes('Edit') ? ['Edit(./**)'] : []
  // The tap hides the tools that are not the arm's, so all that a server lists, now or later, is allowed.
  const allowed = [...writing, ...servers.map(({ name }) => serverPrefix(name))]
  if (hasSkills) allowed.push(SKILL, `Read(/${skillsDirOf(context)}/**)`)
  // The CLI lets Read reach the results that it saved, and the work folder. A rule that denied the second would stop
  // Write too, and one that asks is a refusal here.
  const settings = {
    ...(tools.includes('Read') && !builtIns.includes('Read') && { permissions: { ask: ['Read(./**)'] } }),
    // A skill's text can hold commands, which the CLI would run outside any sandbox.
    ...(hasSkills && { skillOverrides: { 'plugin-authoring': 'off' }, disableSkillShellExecution: true }),
  }
  return [
    ...['-p', '--output-format', 'stream-json', '--verbose', '--model', model.name],
    ...(takesLines(context) ? ['--input-format', 'stream-json'] : []),
    ...['--tools', tools.join(',')],
    ...(Object.keys(settings).length > 0 ? ['--settings', JSON.stringify(settings)] : []),
    ...(allowed.length > 0 ? ['--allowed-tools', allowed.join(',')] : []),
    ...['--permission-mode', 'dontAsk', '--setting-sources', ''],
    ...(hasSkills ? ['--plugin-dir', writePlugin(context)] : ['--disable-slash-commands']),
    '--no-session-persistence',
    ...(debugLog === null ? [] : ['--debug-file', debugLog]),
    // Only these tell a reply's output tokens before the end. The CLI's own cap is not used: it tells the model of it.
    ...(model.scripted ? [] : ['--include-partial-messages']),
  ]
}

/** Makes a plugin of the folder that holds `skills`, so that the model is told the same paths as on other agents. */
function writePlugin(context: AgentContext): string {
  const dir = dirname(skillsDirOf(context))
  mkdirSync(join(dir, '.claude-plugin'), { recursive: true })
  writeFileSync(join(dir, '.claude-plugin', 'plugin.json'), JSON.stringify({ name: PLUGIN }))
  return dir
}

function buildEnvironment(
  { homeDir, tempDir, toolSearch, taskEnv, servers, replySchema }: AgentContext,
  access: ModelAccess,
): Record<string, string> {
  // Its absence is a setting too.
  if ('ENABLE_TOOL_SEARCH' in taskEnv) throw refusePinned('ENABLE_TOOL_SEARCH')
  for (const [variable, limit] of Object.entries({ MCP_TIMEOUT: 'startTimeoutS', MCP_TOOL_TIMEOUT: 'callTimeoutS' })) {
    if (variable in taskEnv)
      throw new UsageError(`agentEnv sets ${variable}. Remove it, and give the server the option ${limit}, in seconds.`)
  }
  // The CLI has one limit for the starts of all its servers.
  const startS = max(servers, ({ startTimeoutS }) => startTimeoutS)
  return {
    ...(startS !== undefined && { MCP_TIMEOUT: String(Math.ceil(startS * 1000)) }),
    CLAUDE_CONFIG_DIR: join(homeDir, '.claude'),
    XDG_CACHE_HOME: join(homeDir, '.cache'),
    CLAUDE_CODE_TMPDIR: tempDir,
    CLAUDE_CODE_DISABLE_AUTO_MEMORY: '1',
    CLAUDE_CODE_DISABLE_BUNDLED_SKILLS: '1',
    CLAUDE_CODE_DISABLE_CLAUDE_MDS: '1',
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    // After a flagged request it would ask another model, whose work would pass for this one's.
    CLAUDE_CODE_NO_MODEL_FALLBACK: '1',
    DISABLE_AUTOUPDATER: '1',
    ENABLE_CLAUDEAI_MCP_SERVERS: 'false',
    ...(toolSearch === 'unset' ? {} : { ENABLE_TOOL_SEARCH: toolSearch }),
    // The CLI's --json-schema would give the model a tool, and ask again and again until that is called.
    ...(replySchema && {
      CLAUDE_CODE_EXTRA_BODY: JSON.stringify({
        output_config: { format: { type: 'json_schema', schema: replySchema } },
      }),
    }),
    ...access,
  }
}

function serverConfig(server: AgentServer, access: ModelAccess, { homeDir }: AgentContext): object {
  const timeout = Math.max(1000, Math.ceil(server.callTimeoutS * 1000))
  const options = { alwaysLoad: server.alwaysLoad, timeout }
  if (server.transport === 'http')
    return { type: server.sse ? 'sse' : 'http', url: server.url, headers: server.headers, ...options }
  // A stdio server inherits the CLI's whole environment. An empty value is the only way to take a variable back.
  const blanked = Object.fromEntries(Object.keys(access).map((name) => [name, '']))
  // With the CLI's empty cache folder, a launcher such as uvx would download the server again in every trial.
  const HOME = server.env.HOME ?? homeDir
  const env = { ...blanked, HOME, XDG_CACHE_HOME: join(HOME, '.cache'), ...server.env }
  return mapStrings({ type: 'stdio', command: server.command, args: server.args, env, ...options }, keepLiteral)
}

/** The CLI expands `${NAME}` from its own environment, and has no escape. A default value can spell the dollar. */
function keepLiteral(text: string): string {
  return text.replace(/\$(?=\{)/g, () => `\${TRIALS_NEVER_SET:-$}`)
}
