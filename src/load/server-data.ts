import { dirname, resolve } from 'node:path'
import { pathToFileURL } from 'node:url'
import type { HttpConfig, Server, ServerContext, ServerData, StdioConfig } from '../core/server.ts'
import { http, stdio } from '../core/server.ts'
import { isFile } from '../system/files.ts'
import { oneLine } from '../system/text/format.ts'
import { shortPath } from '../system/text/short-path.ts'
import { createFiller } from './config/filler.ts'
import { fromConfig, writtenOf } from './config/from-config.ts'
import { chooseServers } from './config/mcp-config.ts'
import { locateIn } from './config/stdio-entry.ts'
import { fillBraces } from './config/variables.ts'
import { FieldError } from './problems.ts'

const FOR_CONFIG = ['config', 'name', 'startIn'] as const
const FOR_HTTP = ['sse', 'bearer', 'oauth', 'headers', 'headersHelper', 'lifetime', 'delayMs'] as const

/** Where a server is written. */
export interface Place {
  /** The experiment's file. */
  file: string
  /** Begins a sentence about the server. */
  label: string
}

/** A server that is given as data. Variables are read when it is started. */
export function resolveServerData(data: ServerData, place: Place): Server {
  const refuse = (fields: readonly (keyof ServerData)[], why: string): void => {
    const field = fields.find((one) => data[one] !== undefined)
    if (field) throw new FieldError([field], `${field} ${why}`)
  }
  const { config = '.mcp.json', name: given, startIn, lifetime, delayMs, ...own } = data
  const options = { ...(lifetime && { lifetime }), ...(delayMs && { delayMs }) }
  const fill = (context: ServerContext): HttpConfig => fillIn(own, place, context)
  if (own.command !== undefined || own.url !== undefined) {
    refuse(FOR_CONFIG, 'is for a server from an MCP config, and this one has a command or a url. Remove it.')
    if (own.url === undefined) refuse(FOR_HTTP, 'is for a server on HTTP. Add its url, or remove this.')
    if (own.command === undefined)
      refuse(['args', 'env'], 'is for a server that the run starts. Add its command, or remove this.')
    const server = own.url === undefined ? stdio((context) => fill(context) as StdioConfig) : http(fill, options)
    return { ...server, written: writtenOf(own) }
  }

  refuse(['args'], 'needs a command. A server from an MCP config has the arguments that it has there.')
  const path = resolve(dirname(place.file), config)
  if (!isFile(path))
    throw new FieldError(
      ['config'],
      `There is no MCP config at ${shortPath(path)}. Correct the path, or give a command or a url.`,
    )
  const [name = '', ...others] = FieldError.at(['name'], () => chooseServers(path, given))
  if (others.length > 0)
    throw new FieldError(['name'], `Give one name from ${config}: ${oneLine([name, ...others].join(', '))}`)
  const base = fromConfig(pathToFileURL(path), name, { startIn })
  const written = {
    ...base.written,
    ...Object.fromEntries(Object.entries(writtenOf(own)).filter(([, value]) => value)),
  }
  if (base.transport === 'http') {
    const server = http(async (context) => overlay(await base.configure(context), fill(context)), options)
    return { ...server, written, isFromConfig: true }
  }
  refuse(FOR_HTTP, `is for a server on HTTP, and ${name} is a command. Remove it.`)
  const server = stdio((context) => overlay(base.configure(context) as StdioConfig, fill(context)))
  return { ...server, written, isFromConfig: true }
}

function fillIn(own: HttpConfig, { file, label }: Place, context: ServerContext): HttpConfig {
  const folder = dirname(file)
  const port = own.command !== undefined && 'port' in context ? String(context.port) : undefined
  const fill = createFiller(
    file,
    label,
    { folder, fill: (text, sources) => fillBraces(text, sources, (name) => (name === 'PORT' ? port : undefined)) },
    context,
  )
  const { command, args, teardown, env, cwd, url, headers, bearer, oauth } = own
  const locate = (word: string): string => (cwd === undefined ? locateIn(folder, word) : word)
  return {
    ...own,
    ...(command && { command: locate(fill.text(command)) }),
    ...(args && { args: args.map(fill.text).map(locate) }),
    ...(teardown && { teardown: teardown.map(fill.text) as typeof teardown }),
    ...(env && { env: fill.table(env) }),
    ...(own.data && { data: own.data.map((path) => fill.text(path)) }),
    ...(cwd && { cwd: fill.text(cwd) }),
    ...(url && { url: fill.text(url) }),
    ...(headers && { headers: fill.table(headers) }),
    ...(bearer && { bearer: fill.text(bearer) }),
    ...(typeof oauth === 'object' && { oauth: { ...oauth, ...fill.table({ ...oauth }) } }),
  }
}

/** A tool that the config turns off stays off. */
function overlay<Config extends HttpConfig>(base: Config, own: HttpConfig): Config {
  return {
    ...base,
    ...own,
    ...(own.env && { env: { ...base.env, ...own.env } }),
    ...(own.headers && { headers: { ...base.headers, ...own.headers } }),
    ...(own.excludeTools && { excludeTools: [...(base.excludeTools ?? []), ...own.excludeTools] }),
    ...(own.notes && { notes: [...(base.notes ?? []), ...own.notes] }),
  }
}
