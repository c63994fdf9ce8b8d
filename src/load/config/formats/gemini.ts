import { dirname } from 'node:path'
import { plainName } from '../../../agents/tool-names.ts'
import { namesAt, valueAt } from '../config-file.ts'
import type { Format, Sources } from '../format.ts'
import { listStandard, readStandardEntry } from '../standard-entry.ts'
import { hideTools, withoutPrefix } from '../tool-rules.ts'
import { fillBraces } from '../variables.ts'

/** A `settings.json` of the Gemini CLI, or an extension's manifest. */
export const gemini: Format = {
  client: 'Gemini CLI',
  path: /\/\.gemini\/settings\.json$|\/gemini[^/]*\.json$/,
  marks: /"(httpUrl|includeTools|excludeTools|trust)"\s*:|"(Bearer )?\$[A-Z_][A-Z_\d]*"\s*[,}]/,
  list: listStandard,
  read(server) {
    const { file, name } = server
    const entry = readStandardEntry(server)
    const isAllowed = !valueAt(file, ['mcp', 'allowed']) || namesAt(file, ['mcp', 'allowed']).includes(name)
    const prefixes = [`mcp_${plainName(name)}_`, `${plainName(name)}__`]
    const hidden = [...namesAt(file, ['tools', 'exclude']), ...namesAt(file, ['excludeTools'])].flatMap((rule) => {
      const own = prefixes.flatMap((prefix) => withoutPrefix(rule, prefix))
      // A name without a server hides that tool on every server.
      return own.length > 0 || /^mcp_|__|\(/.test(rule) ? own : [rule]
    })
    const places = (sources: Sources) =>
      new Map([
        ['extensionPath', dirname(file.path)],
        ['workspacePath', sources.folder],
      ])
    return hideTools(
      {
        ...entry,
        startTimeoutS: entry.callTimeoutS,
        includeTools: entry.includeTools?.map((tool) => tool.replace(/\(.*/s, '')),
        disabled: entry.disabled || !isAllowed || namesAt(file, ['mcp', 'excluded']).includes(name),
        fill: (text, sources) =>
          text.replace(/\$\{[^}]+\}|\$(\w+)/g, (whole, bare?: string) =>
            bare ? fillBare(bare, sources) : fillBraces(whole, sources, (key) => places(sources).get(key)),
          ),
      },
      hidden,
    )
  },
}

function fillBare(name: string, sources: Sources): string {
  const value = sources.variable(name)
  // Other text after a dollar sign may be part of a password.
  if (value === undefined && /^[A-Z][A-Z_]+\d?$/.test(name))
    sources.note(`$${name} is not set, so it is passed on as written.`)
  return value ?? `$${name}`
}
