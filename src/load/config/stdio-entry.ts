import { existsSync } from 'node:fs'
import { basename, resolve } from 'node:path'
import type { ServerContext, StdioConfig } from '../../core/server.ts'
import { isFile, readSavedText } from '../../system/files.ts'
import { library } from '../../system/libraries.ts'
import type { Environment } from '../../system/process/environment.ts'
import type { Filler } from './filler.ts'
import type { Entry } from './format.ts'
import { chooseStart, runsProject, type StartIn } from './start-folder.ts'

export interface Placement extends Pick<ServerContext, 'workDir' | 'task'> {
  /** The folder around the config. */
  configDir: string
  startIn: StartIn | undefined
}

const SHARED_FOLDER =
  "It starts in the project's folder, as in its client, so trials share the files that it writes there. Give fromConfig { startIn: 'work' } for each trial's own folder, or { startIn: 'client' } to keep this."

export function toStdio(entry: Entry, fill: Filler, { configDir, startIn, ...trial }: Placement): StdioConfig {
  const { sources } = fill
  const folder = resolve(sources.folder, fill.text(entry.cwd ?? ''))
  const command = fill.text(entry.command ?? '')
  const args = entry.args.map((word, index) => {
    const before = entry.args[index - 1]
    return fill.text(word, before?.startsWith('--') && !word.startsWith('-') ? before : undefined)
  })

  const isProject = runsProject(command, args, folder)
  const isFree = entry.mayUseWorkFolder && !entry.cwd && !isProject
  const start = startIn ?? (isFree ? chooseStart(trial) : 'client')
  if (isFree && !startIn) sources.note(SHARED_FOLDER)

  const bases = isFree ? [folder, configDir] : [folder]
  const locate = (word: string): string => {
    const found = /[./]/.test(word) && bases.map((base) => resolve(base, word)).find(existsSync)
    // A path that starts with a dot would be taken as relative to the experiment file.
    if (/^\.\.?(\/|$)/.test(word)) return found || resolve(folder, word)
    return ((isFree || start === 'work') && found) || word
  }
  return {
    command: locate(command),
    args: args.map(locate),
    cwd: start === 'client' ? folder : undefined,
    env: {
      // Build tools keep their toolchains, caches and environments there.
      ...(isProject && { HOME: sources.home }),
      ...fill.literal({ ...passedToContainer(command, args, fill), ...entry.supply?.(sources).env }),
      ...fill.table({ ...readEnvFile(entry, fill), ...entry.env }),
    },
  }
}

function readEnvFile({ envFile }: Entry, { sources, text }: Filler): Environment {
  if (!envFile) return {}
  const path = resolve(sources.folder, text(envFile))
  return isFile(path)
    ? library('dotenv').parse(readSavedText(path))
    : sources.refuse(`has the envFile ${path}, which does not exist.`)
}

/** `docker run -e NAME` takes the value from the client's environment, which a server in a trial does not inherit. */
function passedToContainer(command: string, args: string[], { sources }: Filler): Environment {
  if (!['docker', 'podman'].includes(basename(command))) return {}
  const names = args.filter((word, index) => ['-e', '--env'].includes(args[index - 1] ?? '') && /^\w+$/.test(word))
  return Object.fromEntries(names.map((name) => [name, sources.variable(name)]))
}
