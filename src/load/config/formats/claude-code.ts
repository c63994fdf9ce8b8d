import { realpathSync } from 'node:fs'
import { basename, dirname, join, sep } from 'node:path'
import { plainName } from '../../../agents/tool-names.ts'
import { UsageError } from '../../../system/errors.ts'
import { isFile } from '../../../system/files.ts'
import { listSome } from '../../../system/text/format.ts'
import { objectIn } from '../../../system/text/json.ts'
import { type ConfigFile, namesAt, readConfigFile } from '../config-file.ts'
import { type Entry, type Format, type Listed, listAt, type Sources } from '../format.ts'
import { folderAround, projectOf } from '../project-folder.ts'
import { listStandard, readStandardEntry } from '../standard-entry.ts'
import { hideTools, withoutPrefix } from '../tool-rules.ts'

/** A project's `.mcp.json`, and the user's `.claude.json`, which also has servers for each of their projects. */
export const claudeCode: Format = {
  client: 'Claude Code',
  path: /\/\.(mcp|claude)\.json$/,
  marks: /"(projects|numStartups|headersHelper|alwaysLoad)"\s*:/,
  list(file) {
    const project = projectIn(file)
    const servers = listStandard(file, ...(project ? [['projects', project, 'mcpServers']] : []))
    if (servers.length === 0) refuseOtherProjects(file)
    return servers
  },
  read(server) {
    const { file, name } = server
    const project = projectIn(file)
    const entry = readClaudeEntry(server, name, project ?? projectOf(file.path))
    const turnedOff = project ? namesAt(file, ['projects', project, 'disabledMcpServers']) : []
    return { ...entry, disabled: entry.disabled || turnedOff.includes(name) }
  },
}

/** An entry under the settings of its project, in which its tools and the server itself are known as `alias`. */
export function readClaudeEntry(server: Listed, alias: string, folder: string): Entry {
  const entry = readStandardEntry(server)
  const settings = [...new Set([folderAround(server.file.path), folder])]
    .flatMap((place) => ['settings.json', 'settings.local.json'].map((name) => join(place, '.claude', name)))
    .filter(isFile)
    .map((path) => readConfigFile(path, 'Claude Code'))
  const listed = (...location: string[]): string[] => settings.flatMap((file) => namesAt(file, location))
  const whole = `mcp__${plainName(alias)}`
  const toolsIn = (rules: string[]): string[] =>
    rules.flatMap((rule) => (rule === whole ? '*' : withoutPrefix(rule, `${whole}__`)))

  const notes = [...entry.notes]
  const asked = toolsIn(listed('permissions', 'ask'))
  if (asked.length > 0) notes.push(`Claude Code asks before it calls ${listSome(asked)}. A trial does not ask.`)
  if (entry.cwd && !/^\.\/?$/.test(entry.cwd)) notes.push('It starts in its "cwd", a key that Claude Code passes over.')
  const isRejected = basename(server.file.path) === '.mcp.json' && listed('disabledMcpjsonServers').includes(alias)
  return hideTools(
    {
      ...entry,
      folder,
      notes,
      disabled: entry.disabled || isRejected,
      turnedOffByUser: (sources) => toolsIn(deniedByUser(sources)),
      supply: () => ({ env: { CLAUDE_PROJECT_DIR: folder } }),
    },
    toolsIn(listed('permissions', 'deny')),
  )
}

/** A user's own settings hold in every project. */
function deniedByUser({ variable }: Sources): string[] {
  const home = variable('HOME')
  const folder = variable('CLAUDE_CONFIG_DIR') || (home && join(home, '.claude'))
  const path = folder && join(folder, 'settings.json')
  return path && isFile(path) ? namesAt(readConfigFile(path, 'Claude Code'), ['permissions', 'deny']) : []
}

/** The nearest project of the file that holds the current folder, or else the file itself. */
function projectIn({ path, data }: ConfigFile): string | undefined {
  const longestFirst = Object.keys(objectIn(data.projects)).sort((a, b) => b.length - a.length)
  const around = (folder: string) => longestFirst.find((project) => (folder + sep).startsWith(join(project, sep)))
  return [process.cwd(), dirname(path), realpathSync(dirname(path))].map(around).find(Boolean)
}

function refuseOtherProjects(file: ConfigFile): void {
  const others = Object.keys(objectIn(file.data.projects)).filter(
    (project) => listAt(file, ['projects', project, 'mcpServers']).length > 0,
  )
  if (others.length === 0) return
  throw new UsageError(
    `${file.path} is a user's config of Claude Code, and lists no server for ${process.cwd()}.\nRun this in a project that has some: ${listSome(others, 5)}`,
  )
}
