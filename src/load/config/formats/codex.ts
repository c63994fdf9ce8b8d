import { z } from 'zod'
import { field, readFields, readOAuth, toSeconds, transportOf } from '../entry-fields.ts'
import { type Format, listAt, type Sources } from '../format.ts'

const shape = {
  command: field.text,
  args: field.words,
  env: field.variables,
  env_vars: z.array(z.union([z.string(), z.object({ name: z.string() }).transform(({ name }) => name)])).default([]),
  cwd: field.text,
  url: field.text,
  http_headers: field.variables,
  env_http_headers: z.record(z.string(), z.string()).default({}),
  bearer_token_env_var: field.text,
  startup_timeout_sec: field.duration,
  startup_timeout_ms: field.duration,
  tool_timeout_sec: field.duration,
  enabled: field.flag,
  enabled_tools: field.toolNames,
  disabled_tools: field.toolNames,
  default_tools_approval_mode: field.text,
  tools: z.record(z.string(), z.object({ approval_mode: field.text, enabled: field.flag })).default({}),
  oauth: z.record(z.string(), z.unknown()).optional(),
  oauth_resource: field.text,
  scopes: z.array(z.string()).optional(),
}

/** Codex's `config.toml`. It fills in no variables: an entry names those that it wants. */
export const codex: Format = {
  client: 'Codex',
  path: /\.toml$/,
  marks: /^\s*\[\s*mcp_servers\b/m,
  list: (file) => listAt(file, ['mcp_servers']),
  read(server) {
    const { fields, notes } = readFields(server, shape, ['required'])
    const { command, args, env, cwd, url, oauth, oauth_resource, scopes } = fields
    const tools = Object.entries(fields.tools)
    const login = readOAuth((oauth ?? oauth_resource ?? scopes) ? { ...oauth, oauth_resource, scopes } : undefined)
    if ([fields.default_tools_approval_mode, ...tools.map(([, tool]) => tool.approval_mode)].includes('prompt')) {
      notes.push('Codex asks before it calls some of its tools. A trial does not ask.')
    }
    return {
      transport: transportOf(server, fields),
      command,
      args,
      env,
      cwd,
      url,
      oauth: login.oauth,
      sse: false,
      headers: fields.http_headers,
      startTimeoutS: toSeconds(fields.startup_timeout_sec) ?? toSeconds(fields.startup_timeout_ms, 1000),
      callTimeoutS: toSeconds(fields.tool_timeout_sec),
      includeTools: fields.enabled_tools,
      excludeTools: [
        ...(fields.disabled_tools ?? []),
        ...tools.flatMap(([name, { enabled }]) => (enabled === false ? name : [])),
      ],
      disabled: fields.enabled === false,
      notes: [...notes, ...login.notes],
      fill: (value) => value,
      supply: (sources) => ({
        env: Object.fromEntries(fields.env_vars.map((name) => [name, sources.variable(name)])),
        headers: {
          ...Object.fromEntries(
            Object.entries(fields.env_http_headers).map(([header, name]) => [
              header,
              sources.variable(name) || undefined,
            ]),
          ),
          ...bearerFrom(fields.bearer_token_env_var, sources),
        },
      }),
    }
  },
}

function bearerFrom(name: string | undefined, sources: Sources): { Authorization?: string } {
  if (name === undefined) return {}
  const token =
    sources.variable(name) || sources.refuse(`needs a token in ${name}. Set it in the environment, or in .env.`)
  return { Authorization: `Bearer ${token}` }
}
