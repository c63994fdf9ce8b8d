import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { refusePinned } from '../../errors/errors.ts'
import type { Command } from '../../process/protocol.ts'
import { mapStrings } from '../../text/json.ts'
import type { AgentContext, AgentServer } from '../agent.ts'
import type { ModelAccess } from './credentials.ts'
import { liveAccess, scriptedAccess } from './credentials.ts'
import { debugLogOf } from './deferral.ts'
import { findExecutable } from './executable.ts'
import { TOOL_SEARCH, toolName } from './tool-names.ts'

/** Writes the CLI's private files, and returns the command that starts it. The prompt goes on standard input. */
export function prepareCommand(context: AgentContext): Omit<Command, 'cwd'> {
  const { model, env, homeDir, privateDir, servers, systemPrompt } = context
  const access = model.scripted ? scriptedAccess(model.scripted, env) : liveAccess(env)
  const save = (name: string, content: string): string => {
    writeFileSync(join(privateDir, name), content, { mode: 0o600 })
    return join(privateDir, name)
  }
  const mcpServers = Object.fromEntries(servers.map((server) => [server.name, serverConfig(server, access, homeDir)]))
  return {
    command: findExecutable(context),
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
  const debugLog = debugLogOf(context)
  // Reading is confined to the work folder unless a rule widens it, and only an Edit rule confines Write.
  const writing = builtIns.includes('Write') || builtIns.includes('Edit') ? ['Edit(./**)'] : []
  const allowed = [...writing, ...servers.flatMap(({ name, tools }) => tools.map((tool) => toolName(name, tool)))]
  return [
    ...['-p', '--output-format', 'stream-json', '--verbose', '--model', model.name],
    ...['--tools', [...builtIns, TOOL_SEARCH].join(',')],
    ...(allowed.length > 0 ? ['--allowed-tools', allowed.join(',')] : []),
    ...['--permission-mode', 'dontAsk', '--setting-sources', ''],
    ...['--disable-slash-commands', '--no-session-persistence'],
    ...(debugLog === null ? [] : ['--debug-file', debugLog]),
    // Only these tell a reply's output tokens before the end. The CLI's own cap is not used: it tells the model of it.
    ...(model.scripted ? [] : ['--include-partial-messages']),
  ]
}

function buildEnvironment(
  { homeDir, tempDir, toolSearch, taskEnv }: AgentContext,
  access: ModelAccess,
): Record<string, string> {
  // Its absence is a setting too.
  if ('ENABLE_TOOL_SEARCH' in taskEnv) throw refusePinned('ENABLE_TOOL_SEARCH')
  return {
    CLAUDE_CONFIG_DIR: join(homeDir, '.claude'),
    XDG_CACHE_HOME: join(homeDir, '.cache'),
    CLAUDE_CODE_TMPDIR: tempDir,
    CLAUDE_CODE_DISABLE_AUTO_MEMORY: '1',
    CLAUDE_CODE_DISABLE_CLAUDE_MDS: '1',
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    DISABLE_AUTOUPDATER: '1',
    ENABLE_CLAUDEAI_MCP_SERVERS: 'false',
    ...(toolSearch === 'unset' ? {} : { ENABLE_TOOL_SEARCH: toolSearch }),
    ...access,
  }
}

function serverConfig(server: AgentServer, access: ModelAccess, homeDir: string): object {
  const { alwaysLoad } = server
  if (server.transport === 'http')
    return { type: server.sse ? 'sse' : 'http', url: server.url, headers: server.headers, alwaysLoad }
  // A stdio server inherits the CLI's whole environment. An empty value is the only way to take a variable back.
  const blanked = Object.fromEntries(Object.keys(access).map((name) => [name, '']))
  const env = { ...blanked, HOME: homeDir, ...server.env }
  return mapStrings({ type: 'stdio', command: server.command, args: server.args, env, alwaysLoad }, keepLiteral)
}

/** The CLI expands `${NAME}` from its own environment, and has no escape. A default value can spell the dollar. */
function keepLiteral(text: string): string {
  return text.replace(/\$(?=\{)/g, () => `\${TRIALS_NEVER_SET:-$}`)
}
