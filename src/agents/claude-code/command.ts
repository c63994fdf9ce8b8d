import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { builtInsOf } from '../../definition/experiment.ts'
import { UsageError } from '../../errors/errors.ts'
import type { Endpoint } from '../../mcp/endpoint.ts'
import type { Command } from '../../process/protocol.ts'
import type { Workspace } from '../../process/workspace.ts'
import type { PlannedArm } from '../../run/matrix.ts'
import { mapStrings } from '../../text/json.ts'
import type { ModelAccess } from './credentials.ts'
import { debugLogOf } from './deferral.ts'
import { fullToolName, TOOL_SEARCH } from './tool-names.ts'

/** A server's tools on one arm, by the server's own names. */
export interface Surface {
  allowed: string[]
  denied: string[]
}

export const NO_TOOLS: Surface = { allowed: [], denied: [] }

export interface Launch {
  executable: string
  workspace: Workspace
  arm: PlannedArm
  serverName: string
  endpoint: Endpoint | null
  surface: Surface
  access: ModelAccess
  /** The task's own variables. */
  extraEnv: Record<string, string>
  budgetUsd: number | null
}

/** The tools that the agent may try, by full name. */
export function allowedTools({ arm, serverName, surface }: Pick<Launch, 'arm' | 'serverName' | 'surface'>): string[] {
  const search = arm.toolSearch === 'false' ? [] : [TOOL_SEARCH]
  return [...builtInsOf(arm), ...search, ...surface.allowed.map((tool) => fullToolName(serverName, tool))]
}

/** Writes the private MCP config, and returns the command that starts the CLI. The prompt goes on standard input. */
export function prepareCommand(launch: Launch): Command {
  const { executable, workspace, endpoint, serverName } = launch
  const configFile = join(workspace.root, 'mcp.json')
  const mcpServers = endpoint ? { [serverName]: serverConfig(endpoint, launch) } : {}
  writeFileSync(configFile, JSON.stringify({ mcpServers }), { mode: 0o600 })
  return {
    command: executable,
    args: buildArguments(launch, configFile),
    env: buildEnvironment(launch),
    cwd: workspace.workDir,
  }
}

function buildArguments({ arm, workspace, serverName, surface, budgetUsd }: Launch, configFile: string): string[] {
  const builtIns = builtInsOf(arm)
  const debugLog = debugLogOf(arm, workspace)
  const fullNames = (tools: string[]): string[] => tools.map((tool) => fullToolName(serverName, tool))
  // Reading is confined to the work folder unless a rule widens it, and only an Edit rule confines Write.
  const writing = builtIns.includes('Write') || builtIns.includes('Edit') ? ['Edit(./**)'] : []
  const list = (flag: string, items: string[]): string[] => (items.length > 0 ? [flag, items.join(',')] : [])
  return [
    ...['-p', '--output-format', 'stream-json', '--verbose', '--model', arm.model],
    ...['--strict-mcp-config', '--mcp-config', configFile],
    ...['--tools', [...builtIns, TOOL_SEARCH].join(',')],
    ...list('--allowed-tools', [...writing, ...fullNames(surface.allowed)]),
    ...list('--disallowed-tools', fullNames(surface.denied)),
    ...[
      '--permission-mode',
      'dontAsk',
      '--setting-sources',
      '',
      '--disable-slash-commands',
      '--no-session-persistence',
    ],
    ...(debugLog === null ? [] : ['--debug-file', debugLog]),
    ...(budgetUsd === null ? [] : ['--max-budget-usd', String(budgetUsd)]),
  ]
}

function buildEnvironment({ workspace, arm, access, extraEnv }: Launch): Record<string, string> {
  const pinned = {
    ...workspace.env,
    CLAUDE_CONFIG_DIR: join(workspace.homeDir, '.claude'),
    XDG_CACHE_HOME: join(workspace.homeDir, '.cache'),
    CLAUDE_CODE_TMPDIR: workspace.env.TMPDIR ?? workspace.root,
    CLAUDE_CODE_DISABLE_AUTO_MEMORY: '1',
    CLAUDE_CODE_DISABLE_CLAUDE_MDS: '1',
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    DISABLE_AUTOUPDATER: '1',
    ENABLE_CLAUDEAI_MCP_SERVERS: 'false',
    ...(arm.toolSearch === 'unset' ? {} : { ENABLE_TOOL_SEARCH: arm.toolSearch }),
    ...access,
  }
  const clash = Object.keys(extraEnv).find((name) => name in pinned || name === 'ENABLE_TOOL_SEARCH')
  if (clash) {
    throw new UsageError(`agentEnv sets ${clash}, which the run pins. Remove it, or put it in the server's env.`)
  }
  return { ...extraEnv, ...pinned }
}

function serverConfig(endpoint: Endpoint, { workspace, access }: Launch): object {
  const { alwaysLoad } = endpoint
  if (endpoint.transport === 'http') return { type: 'http', url: endpoint.url, headers: endpoint.headers, alwaysLoad }
  // A stdio server inherits the CLI's whole environment. An empty value is the only way to take a variable back.
  const blanked = Object.fromEntries(Object.keys(access).map((name) => [name, '']))
  const env = { ...blanked, HOME: workspace.homeDir, ...endpoint.env }
  return mapStrings({ type: 'stdio', command: endpoint.command, args: endpoint.args, env, alwaysLoad }, keepLiteral)
}

/** The CLI expands `${NAME}` from its own environment, and has no escape. A default value can spell the dollar. */
function keepLiteral(text: string): string {
  return text.replace(/\$(?=\{)/g, () => `\${TRIALS_NEVER_SET:-$}`)
}
