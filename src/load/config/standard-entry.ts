import type { ConfigFile, Location } from './config-file.ts'
import { field, readFields, readOAuth, refuseEntry, toSeconds, transportOf } from './entry-fields.ts'
import type { Entry, Listed } from './format.ts'
import { listAt } from './format.ts'
import { fillBraces } from './variables.ts'

/** A file that serves several clients may have each of these tables. */
export function listStandard(file: ConfigFile, ...more: Location[]): Listed[] {
  return listAt(file, ['mcp', 'servers'], ['servers'], ['mcpServers'], ...more)
}

const shape = {
  type: field.text,
  transport: field.text.catch(undefined),
  command: field.text,
  args: field.words,
  env: field.variables,
  envFile: field.text,
  cwd: field.text,
  url: field.text,
  serverUrl: field.text,
  httpUrl: field.text,
  headers: field.variables,
  headersHelper: field.text,
  oauth: field.oauth,
  auth: field.oauth.catch(true),
  timeout: field.duration.catch(0),
  includeTools: field.toolNames,
  excludeTools: field.toolNames,
  disabledTools: field.toolNames,
  alwaysLoad: field.flag,
  disabled: field.flag,
  enabled: field.flag,
}

/** A trial approves every call, and does not restart a server when its source changes. */
const HARMLESS = ['trust', 'autoApprove', 'alwaysAllow', 'dev']

/** Claude Code passes over a shorter limit, and other clients would mean seconds by it. */
const SHORTEST_TIMEOUT_MS = 1000

/**
 * The entry that most clients share. Users copy entries between them, so this takes the keys of all: a tool that is
 * turned off under any of their names stays off.
 */
export function readStandardEntry(server: Listed): Entry {
  const { fields, notes } = readFields(server, shape, HARMLESS)
  const { command, args, env, envFile, cwd, headers, headersHelper, alwaysLoad, includeTools, timeout } = fields
  const url = fields.httpUrl ?? fields.url ?? fields.serverUrl
  const type = (fields.type ?? fields.transport)?.toLowerCase().replace(/[\s_-]/g, '')
  if (type !== undefined && !['stdio', 'http', 'streamablehttp', 'sse'].includes(type)) {
    refuseEntry(server, `has the type "${type}". Expected stdio, http, streamable-http or sse.`, ['type'])
  }
  const transport = transportOf(
    server,
    type === undefined ? { command, url } : type === 'stdio' ? { command } : { url },
  )
  const login = readOAuth(fields.oauth ?? fields.auth)
  const isTimed = timeout !== undefined && timeout >= SHORTEST_TIMEOUT_MS
  if (timeout !== undefined && !isTimed) notes.push('Its "timeout" is not used: give it in milliseconds, from 1000 up.')
  return {
    transport,
    command,
    args,
    env,
    envFile,
    cwd,
    url,
    headers,
    headersHelper,
    alwaysLoad,
    includeTools,
    sse: fields.httpUrl ? false : type ? type === 'sse' : undefined,
    oauth: login.oauth,
    oauthClient: login.oauthClient,
    callTimeoutS: isTimed ? toSeconds(timeout, 1000) : undefined,
    excludeTools: [...(fields.excludeTools ?? []), ...(fields.disabledTools ?? [])],
    disabled: fields.disabled === true || fields.enabled === false,
    notes: [...notes, ...login.notes],
    fill: fillBraces,
  }
}
