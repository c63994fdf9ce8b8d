// biome-ignore-all lint/suspicious/noTemplateCurlyInString: plugins use this syntax for their variables.
import { basename, join, resolve } from 'node:path'
import { UsageError } from '../../../system/errors.ts'
import { isFile } from '../../../system/files.ts'
import { type ConfigFile, readConfigFile, valueAt } from '../config-file.ts'
import { type Format, type Listed, listAt, listWithoutTable, type Sources } from '../format.ts'
import { folderAround } from '../project-folder.ts'
import { fillBraces, variableFor } from '../variables.ts'
import { readClaudeEntry } from './claude-code.ts'

const CLIENT = 'a Claude Code plugin'
const ROOT = '${CLAUDE_PLUGIN_ROOT}'

/** A plugin's `plugin.json` or `.mcp.json`. Its servers work on the project that is open, not on the plugin. */
export const claudePlugin: Format = {
  client: CLIENT,
  path: /\/plugin\.json$/,
  marks: /\$\{(CLAUDE_PLUGIN_(ROOT|DATA)|user_config\.[^}]*)\}/,
  list: (file) => (basename(file.path) === 'plugin.json' ? listManifest(file) : listWithOrWithoutTable(file)),
  read(server) {
    const root = rootOf(server.file.path)
    const path = join(root, '.claude-plugin/plugin.json')
    const manifest = isFile(path) ? readConfigFile(path, CLIENT) : { data: {} }
    const alias = `plugin_${valueAt(manifest, ['name']) ?? basename(root)}_${server.name}`
    const entry = readClaudeEntry(server, alias, process.cwd())
    const placesFor = ({ stateDir }: Sources) => ({ CLAUDE_PLUGIN_ROOT: root, CLAUDE_PLUGIN_DATA: stateDir })
    const option = (key: string, sources: Sources): string => {
      const name = variableFor('CLAUDE_PLUGIN_OPTION', key)
      const value = sources.variable(name) ?? valueAt(manifest, ['userConfig', key, 'default'])
      return String(
        value ?? sources.refuse(`needs the plugin's option "${key}". Set ${name} in the environment, or in .env.`),
      )
    }
    return {
      ...entry,
      headersHelper: entry.headersHelper?.replaceAll(ROOT, () => root),
      supply: (sources) => ({ env: { ...entry.supply?.(sources).env, ...placesFor(sources) } }),
      fill: (text, sources) =>
        fillBraces(text, sources, (name) =>
          name.startsWith('user_config.')
            ? option(name.slice('user_config.'.length), sources)
            : new Map(Object.entries(placesFor(sources))).get(name),
        ),
    }
  },
}

/** The nearest folder with a manifest, since a plugin may keep its servers' file in a folder below it. */
function rootOf(file: string): string {
  const folder = folderAround(file)
  return [folder, resolve(folder, '..')].find((one) => isFile(join(one, '.claude-plugin/plugin.json'))) ?? folder
}

/** A manifest holds its servers, or names the files that do. The plugin's `.mcp.json` counts either way. */
function listManifest(manifest: ConfigFile): Listed[] {
  const root = folderAround(manifest.path)
  const named = [manifest.data.mcpServers].flat().filter((item) => typeof item === 'string')
  const paths = named.map((path) => resolve(root, path.replace(ROOT, '.')))
  const missing = paths.find((path) => !isFile(path))
  if (missing) {
    throw new UsageError(`${manifest.path}:${manifest.lineOf(['mcpServers'])} names ${missing}, which does not exist.`)
  }
  const inFiles = [join(root, '.mcp.json'), ...paths]
    .filter(isFile)
    .flatMap((path) => listWithOrWithoutTable(readConfigFile(path, CLIENT)))
  return [...inFiles, ...listAt(manifest, ['mcpServers'])]
}

function listWithOrWithoutTable(file: ConfigFile): Listed[] {
  return file.data.mcpServers ? listAt(file, ['mcpServers']) : listWithoutTable(file)
}
