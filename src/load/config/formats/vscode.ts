import { objectIn } from '../../../system/text/json.ts'
import { withHome } from '../../../tools/mcp/data/redirect.ts'
import { valueAt } from '../config-file.ts'
import { type Format, type Listed, listAt, type Sources } from '../format.ts'
import { readStandardEntry } from '../standard-entry.ts'
import { fillBraces, variableFor } from '../variables.ts'

/** Where `servers` and `inputs` stand: in a dev container, a workspace file, `settings.json` and `mcp.json`. */
const PARENTS = [['customizations', 'vscode', 'mcp'], ['settings', 'mcp'], ['mcp'], []]

export const vscode: Format = {
  client: 'VS Code',
  path: /\/\.vscode\/[^/]+$|\/User\/(mcp|settings)\.json$|\.code-workspace$|devcontainer\.json$/,
  marks: /"servers"\s*:/,
  list: (file) => listAt(file, ...PARENTS.map((parent) => [...parent, 'servers']), ['mcpServers']),
  read(server) {
    const entry = readStandardEntry(server)
    return {
      ...entry,
      // VS Code falls back to SSE whatever the type says.
      sse: entry.sse || undefined,
      fill: (text, sources) =>
        fillBraces(withHome(text, sources.home), sources, (name) =>
          name.startsWith('input:') ? answer(name.slice('input:'.length), server, sources) : undefined,
        ),
    }
  },
}

function answer(id: string, { file, location }: Listed, sources: Sources): string {
  const inputs = [valueAt(file, [...location.slice(0, -2), 'inputs'])].flat().map(objectIn)
  const name = variableFor('INPUT', id)
  const value = sources.variable(name) ?? inputs.find((input) => input.id === id)?.default
  const problem = `needs \${input:${id}}. Only an editor can ask for that. Set ${name} in the environment, or in .env.`
  return String(value ?? sources.refuse(problem))
}
