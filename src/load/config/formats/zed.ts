import { z } from 'zod'
import { objectIn } from '../../../system/text/json.ts'
import { valueAt } from '../config-file.ts'
import { field, readFields, readOAuth, refuseEntry, toSeconds } from '../entry-fields.ts'
import { type Entry, type Format, type Listed, listAt } from '../format.ts'

const shape = {
  // Earlier versions nest the command.
  command: z.union([z.string(), z.object({ path: z.string(), args: field.words, env: field.variables })]).optional(),
  args: field.words,
  env: field.variables,
  url: field.text,
  headers: field.variables,
  oauth: field.oauth,
  timeout: field.duration,
  enabled: field.flag,
}

/** Zed's `settings.json`. It fills in no variables. */
export const zed: Format = {
  client: 'Zed',
  path: /\/\.?zed\/settings\.json$/,
  marks: /"context_servers"\s*:/,
  list: (file) => listAt(file, ['context_servers']),
  read(server) {
    const { fields, notes } = readFields(server, shape, ['source', 'settings'])
    const { url, headers, timeout = Number(server.file.data.context_server_timeout) } = fields
    const program = typeof fields.command === 'object' ? fields.command : { ...fields, path: fields.command }
    const { path: command, args, env } = program
    if (!command && !url) {
      refuseEntry(server, 'has no "command" and no "url". If a Zed extension starts it, add the command that it runs.')
    }
    const login = readOAuth(fields.oauth)
    const tools = toolsOfProfile(server)
    return {
      transport: command ? 'stdio' : 'http',
      command,
      args,
      env,
      url,
      headers,
      oauth: login.oauth,
      sse: false,
      ...tools,
      callTimeoutS: toSeconds(timeout),
      disabled: fields.enabled === false || tools.includeTools?.length === 0,
      notes: [...notes, ...login.notes],
      fill: (value) => value,
    }
  },
}

/** The agent's default profile turns tools on and off. Of the profiles that come with Zed, `write` starts with all on. */
function toolsOfProfile({ file, name }: Listed): Pick<Entry, 'includeTools' | 'excludeTools'> {
  const id = String(valueAt(file, ['agent', 'default_profile']) ?? 'write')
  const location = ['agent', 'profiles', id]
  const switches = Object.entries(objectIn(valueAt(file, [...location, 'context_servers', name, 'tools'])))
  const named = (state: boolean): string[] => switches.flatMap(([tool, isOn]) => (isOn === state ? tool : []))
  const hasAll =
    valueAt(file, [...location, 'enable_all_context_servers']) ?? (id === 'write' || !valueAt(file, location))
  return { includeTools: hasAll ? undefined : named(true), excludeTools: named(false) }
}
