import { resolve } from 'node:path'
import { pathToFileURL } from 'node:url'
import { http, type Server, stdio } from '../core/server.ts'
import { fromConfig } from '../load/config/from-config.ts'
import { chooseServers } from '../load/config/mcp-config.ts'
import { UsageError } from '../system/errors.ts'
import { isFile } from '../system/files.ts'
import type { Environment } from '../system/process/environment.ts'

export interface SourceOptions {
  server?: string
  env?: string[]
  header?: string[]
  sse?: boolean
  oauth?: boolean
  skill?: string[]
}

/** The servers to profile, by the names that the agent gets. */
export interface Source {
  servers: Record<string, Server>
  kind: 'config' | 'url' | 'command'
}

/** The agent puts it before each tool's name, so both sides of a comparison need the same. */
const DEFAULT_NAME = 'server'

const USAGE = 'Give an MCP config, a URL, or a command after "--": vitest-trials profile -- node server.js'

const APPLIES_TO = { env: 'command', header: 'url', sse: 'url', oauth: 'url' } as const

/** `isCommand` says that the words stood after `--`. */
export function readSource(words: string[], isCommand: boolean, options: SourceOptions): Source {
  const [first = ['.mcp.json'].find(isFile), ...rest] = words
  if (first === undefined && options.skill) return { kind: 'config', servers: {} }
  if (first === undefined || (!isCommand && rest.length > 0)) throw new UsageError(USAGE)
  const kind = isCommand ? 'command' : /^https?:\/\//i.test(first) ? 'url' : 'config'
  for (const [option, wanted] of Object.entries(APPLIES_TO)) {
    if (option in options && wanted !== kind)
      throw new UsageError(`--${option} is for a ${wanted}, and this is a ${kind}.`)
  }
  if (kind === 'config') return { kind, servers: serversIn(first, options.server) }
  const server = kind === 'url' ? fromUrl(first, options) : fromCommand(first, rest, options)
  return { kind, servers: { [toName(options.server ?? DEFAULT_NAME)]: server } }
}

/** Agents do the same to a name with other characters. */
const toName = (name: string): string => name.replace(/[^\w-]/g, '_')

function serversIn(path: string, wanted: string | undefined): Record<string, Server> {
  if (!isFile(path)) throw new UsageError(`There is no MCP config at ${path}.\n${USAGE}`)
  const servers: Record<string, Server> = {}
  for (const name of chooseServers(resolve(path), wanted)) {
    if (Object.hasOwn(servers, toName(name))) {
      throw new UsageError(
        `Two servers would reach the model as "${toName(name)}". Rename one, or choose with --server.`,
      )
    }
    servers[toName(name)] = fromConfig(pathToFileURL(resolve(path)), name, { startIn: 'client' })
  }
  return servers
}

function fromUrl(url: string, { header = [], sse, oauth }: SourceOptions): Server {
  const headers = header.map((line): [string, string] => {
    const [, name, value] = /^([\w-]+):\s*(.*)$/s.exec(line) ?? []
    if (name === undefined || value === undefined) throw new UsageError('--header takes "NAME: VALUE", in quotes.')
    return [name, value]
  })
  return http({ url, sse, oauth, headers: Object.fromEntries(headers) })
}

function fromCommand(command: string, args: string[], { env = [] }: SourceOptions): Server {
  return stdio((context) => {
    const variables = env.map((word) => readVariable(word, context.env))
    return { command, args, env: Object.fromEntries(variables), cwd: process.cwd() }
  })
}

function readVariable(word: string, env: Environment): [string, string] {
  const [, name = word, value = env[name]] = /^([^=]+)=(.*)$/s.exec(word) ?? []
  if (value === undefined) throw new UsageError(`--env names ${name}, which is not set. Set it, or give NAME=VALUE.`)
  return [name, value]
}
