import { z } from 'zod'
import { plainName } from '../../../agents/tool-names.ts'
import { objectIn } from '../../../system/text/json.ts'
import { matchesWildcard } from '../../../system/text/wildcard.ts'
import { field, readFields, readOAuth, toSeconds, transportOf } from '../entry-fields.ts'
import { type Entry, type Format, type Listed, listAt, type Sources } from '../format.ts'
import { withoutPrefix } from '../tool-rules.ts'

const shape = {
  type: z.enum(['local', 'remote']).optional(),
  command: field.words,
  environment: field.variables,
  cwd: field.text,
  url: field.text,
  headers: field.variables,
  oauth: field.oauth,
  timeout: field.duration,
  enabled: field.flag,
}

export const opencode: Format = {
  client: 'OpenCode',
  path: /\/opencode\.jsonc?$/,
  marks: /opencode\.ai\/config|"type"\s*:\s*"(local|remote)"|"command"\s*:\s*\[/,
  // VS Code and Gemini CLI keep other settings under this key.
  list: (file) => listAt(file, ['mcp']).filter(({ value }) => Object.keys(objectIn(value)).some((key) => key in shape)),
  read(server) {
    const { fields, notes } = readFields(server, shape)
    const { cwd, url, headers, environment: env } = fields
    const [command, ...args] = fields.command
    const login = readOAuth(fields.oauth)
    const tools = applyRules(server)
    const limit = toSeconds(fields.timeout, 1000)
    return {
      transport: transportOf(server, { command, url }),
      command,
      args,
      env,
      cwd,
      url,
      headers,
      ...tools,
      oauth: login.oauth,
      startTimeoutS: limit,
      callTimeoutS: limit,
      disabled: fields.enabled === false || tools.includeTools?.length === 0,
      notes: [...notes, ...login.notes, ...tools.notes],
      fill: (value, sources) =>
        value.replace(/\{(env|file):([^}]+)\}/g, (_, kind: string, name: string) =>
          kind === 'file' ? sources.file(name) : variableOrEmpty(name, sources),
        ),
    }
  },
}

function variableOrEmpty(name: string, sources: Sources): string {
  const value = sources.variable(name)
  if (value === undefined) sources.note(`${name} is not set, so {env:${name}} is empty.`)
  return value ?? ''
}

/** `tools` and then `permission` hold rules on names such as `shop_search`. The last that matches a tool counts. */
function applyRules({ file: { data }, name }: Listed): Pick<Entry, 'includeTools' | 'excludeTools' | 'notes'> {
  const permission = typeof data.permission === 'string' ? { '*': data.permission } : objectIn(data.permission)
  const rules = [...Object.entries(objectIn(data.tools)), ...Object.entries(permission)].flatMap(([rule, action]) =>
    withoutPrefix(rule, `${plainName(name)}_`).map((pattern) => ({
      pattern,
      action: objectIn(action)['*'] ?? action,
    })),
  )
  let includeTools: string[] | undefined
  let excludeTools: string[] = []
  const notes = new Set<string>()
  for (const { pattern, action } of rules) {
    const isOff = action === false || action === 'deny'
    if (action === 'ask') notes.add('OpenCode asks before it calls some of its tools. A trial does not ask.')
    excludeTools = excludeTools.filter((hidden) => !matchesWildcard(pattern, hidden))
    if (pattern === '*') includeTools = isOff ? [] : undefined
    else if (isOff) excludeTools.push(pattern)
    else {
      includeTools?.push(pattern)
      const wider = excludeTools.find((hidden) => matchesWildcard(hidden, pattern))
      if (wider) notes.add(`${pattern} stays off: a trial cannot make an exception to the rule on ${wider}.`)
    }
  }
  return { includeTools, excludeTools, notes: [...notes] }
}
