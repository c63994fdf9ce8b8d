import { basename, dirname } from 'node:path'
import { type ParseError, parse, printParseErrorCode } from 'jsonc-parser'
import { z } from 'zod'
import { UsageError } from '../errors/errors.ts'
import { isFile, readSavedText } from './files.ts'

const scalar = z.union([z.string(), z.number(), z.boolean()]).transform(String)
const variables = z
  .record(
    z.string(),
    scalar.nullable().transform((value) => value ?? undefined),
  )
  .default({})

const entrySchema = z.object({
  type: z.string().optional(),
  command: z.string().optional(),
  args: z.array(scalar).default([]),
  env: variables,
  envFile: z.string().optional(),
  cwd: z.string().optional(),
  url: z.string().optional(),
  serverUrl: z.string().optional(),
  headers: variables,
  alwaysLoad: z.boolean().optional(),
  disabled: z.boolean().optional(),
})

export type ConfigEntry = z.infer<typeof entrySchema> & { transport: 'stdio' | 'http' }

const table = z.record(z.string(), z.unknown()).optional()
const configSchema = z.object({ mcpServers: table, servers: table, mcp: z.object({ servers: table }).optional() })

/** The servers in an MCP config of Claude Code, Claude Desktop, Cursor or VS Code, by name and as yet unchecked. */
export function readMcpConfig(file: string): Record<string, unknown> {
  if (!isFile(file)) throw new UsageError(`There is no MCP config at ${file}.`)
  const text = readSavedText(file)
  const errors: ParseError[] = []
  const value: unknown = parse(text, errors, { allowTrailingComma: true })
  const [error] = errors
  if (error) {
    const line = text.slice(0, error.offset).split(/\r\n?|\n/).length
    throw new UsageError(
      `${file}:${line} is not valid JSON (${printParseErrorCode(error.error)}). Comments and trailing commas are fine.`,
    )
  }
  const config = configSchema.safeParse(value).data
  const servers = { ...config?.mcp?.servers, ...config?.servers, ...config?.mcpServers }
  if (Object.keys(servers).length > 0) return servers
  throw new UsageError(
    `${file} lists no server. Expected an object named "mcpServers" or "servers", with an entry for each.`,
  )
}

export function readConfigEntry(file: string, name: string): ConfigEntry {
  const servers = readMcpConfig(file)
  if (!Object.hasOwn(servers, name)) {
    throw new UsageError(`${file} has no server "${name}". Choose from: ${Object.keys(servers).join(', ')}`)
  }
  const refuse = (problem: string): never => {
    throw new UsageError(`Server "${name}" in ${file} ${problem}`)
  }
  const parsed = entrySchema.safeParse(servers[name])
  if (!parsed.success) return refuse(`is not valid:\n${z.prettifyError(parsed.error)}`)
  const entry = { ...parsed.data, url: parsed.data.url ?? parsed.data.serverUrl }

  const type = entry.type?.toLowerCase().replace(/[\s_-]/g, '') ?? (entry.command ? 'stdio' : 'http')
  if (type === 'sse') {
    refuse(
      'uses the SSE transport, which MCP has retired. Give its streamable HTTP address, often /mcp, with "type": "http".',
    )
  }
  if (!['stdio', 'http', 'streamablehttp'].includes(type)) {
    refuse(`has the type "${entry.type}". Expected stdio, http or streamable-http.`)
  }
  if (type === 'stdio' ? !entry.command : !entry.url) refuse(`needs a "command" for stdio, or a "url" for HTTP.`)
  if (entry.cwd && !/^(\.\/?|\$\{workspaceFolder\}\/?)$/.test(entry.cwd)) {
    refuse(
      'sets "cwd", but a server starts in the trial\'s work folder. Remove it, and give the paths in "args" in full.',
    )
  }
  return { ...entry, transport: type === 'stdio' ? 'stdio' : 'http' }
}

/** The folder that a config's relative paths start from. Editors keep the config one level below it. */
export function workspaceOf(file: string): string {
  return ['.vscode', '.cursor'].includes(basename(dirname(file))) ? dirname(dirname(file)) : dirname(file)
}
