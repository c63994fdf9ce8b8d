import { UsageError } from '../../system/errors.ts'
import { isFile, readSavedText } from '../../system/files.ts'
import { oneLine } from '../../system/text/format.ts'
import { objectIn } from '../../system/text/json.ts'
import { readConfigFile } from './config-file.ts'
import type { Entry, Format, Listed } from './format.ts'
import { claudeCode } from './formats/claude-code.ts'
import { claudePlugin } from './formats/claude-plugin.ts'
import { codex } from './formats/codex.ts'
import { gemini } from './formats/gemini.ts'
import { opencode } from './formats/opencode.ts'
import { claudeDesktop, cursor, standard, windsurf } from './formats/standard.ts'
import { vscode } from './formats/vscode.ts'
import { zed } from './formats/zed.ts'

/** Where the marks of two are in one file, the earlier counts. */
const FORMATS = [codex, zed, opencode, claudePlugin, claudeCode, vscode, gemini, cursor, windsurf, claudeDesktop]

interface Config {
  format: Format
  servers: Map<string, Listed>
}

function readConfig(path: string): Config {
  if (!isFile(path)) throw new UsageError(`There is no MCP config at ${path}.`)
  const text = readSavedText(path)
  const marked = FORMATS.filter(({ marks }) => marks?.test(text))
  const placed = FORMATS.filter((format) => format.path.test(path))
  // Only its variables tell a plugin's .mcp.json from a project's.
  const isPlugin = path.endsWith('/.mcp.json') && marked.includes(claudePlugin)
  const candidates = [...(isPlugin ? [claudePlugin] : placed), ...marked, standard]
  const file = readConfigFile(path, (candidates[0] ?? standard).client)
  for (const format of candidates) {
    const servers = format.list({ ...file, client: format.client })
    if (servers.length > 0) return { format, servers: new Map(servers.map((server) => [server.name, server])) }
  }
  throw new UsageError(
    `${path} lists no server. It seems to be a config of ${file.client}.\nExpected an entry for each under "mcpServers", "servers", "context_servers", "mcp" or [mcp_servers].`,
  )
}

function find(path: string, { servers }: Config, name: string): Listed {
  const server = servers.get(name)
  if (server) return server
  throw new UsageError(`${path} has no server "${name}". Choose from: ${oneLine([...servers.keys()].join(', '))}`)
}

export function readConfigEntry(path: string, name: string): Entry {
  const config = readConfig(path)
  return config.format.read(find(path, config, name))
}

/** The servers that the config's client would start. One with a faulty entry is among them: `fromConfig` says why. */
export function listEnabledServers(path: string): string[] {
  const { format, servers } = readConfig(path)
  const isOff = (server: Listed): boolean => {
    try {
      return format.read(server).disabled
    } catch (error) {
      if (!(error instanceof UsageError)) throw error
      const { disabled, enabled } = objectIn(server.value)
      return disabled === true || enabled === false
    }
  }
  return [...servers.values()].filter((server) => !isOff(server)).map(({ name }) => name)
}

/** The servers that `--server` names, with commas or as several words. Without it, all that are enabled. */
export function chooseServers(path: string, wanted: string | string[] | undefined): string[] {
  if (wanted === undefined) {
    const enabled = listEnabledServers(path)
    if (enabled.length > 0) return enabled
    throw new UsageError(`Every server in ${path} is disabled. Name one with --server.`)
  }
  const config = readConfig(path)
  const split = (word: string): string[] => word.split(',').flatMap((part) => part.trim() || [])
  const names = [wanted].flat().flatMap((word) => (config.servers.has(word) ? word : split(word)))
  return [...new Set(names.length > 0 ? names : [''])].map((name) => find(path, config, name).name)
}
