import { existsSync } from 'node:fs'
import { basename, join, resolve } from 'node:path'
import type { StartIn, StdioConfig } from '../../core/server.ts'
import { isFile, readSavedText } from '../../system/files.ts'
import { library } from '../../system/libraries.ts'
import type { Environment } from '../../system/process/environment.ts'
import type { Filler } from './filler.ts'
import type { Entry } from './format.ts'

/** Command lines that run the project in the current folder. */
const RUNS_PROJECT =
  /^((npm|pnpm|yarn|bun) (.* )?(run|run-script|start)|(uv|poetry|pipenv|pdm|hatch|go|cargo|dotnet|swift|mix) (.* )?run|deno task|bundle exec|docker compose|make|just|mvnw?|gradlew?)( |$)/

export function toStdio(entry: Entry, fill: Filler, startIn: StartIn): StdioConfig {
  const { sources } = fill
  const folder = resolve(sources.folder, fill.text(entry.cwd ?? ''))
  const [command, args] = [fill.text(entry.command ?? ''), entry.args.map(fill.text)]
  const locate = (word: string): string => {
    if (startIn === 'work' && /^\.\/?$/.test(word)) return '.'
    // A path that starts with a dot would be taken as relative to the experiment file.
    if (/^\.\.?(\/|$)/.test(word)) return resolve(folder, word)
    return startIn === 'work' ? locateIn(folder, word) : word
  }
  return {
    command: locate(command),
    args: args.map(locate),
    cwd: startIn === 'client' ? folder : undefined,
    env: {
      // Build tools keep their toolchains, caches and environments there.
      ...(runsProject(command, args, folder) && { HOME: sources.home }),
      ...passedToContainer(command, args, fill),
      ...entry.supply?.(sources).env,
      ...fill.table({ ...readEnvFile(entry, fill), ...entry.env }),
    },
  }
}

/** For a server that starts elsewhere: the whole path of a word such as `server.py`, if the folder has it. */
export function locateIn(folder: string, word: string): string {
  return /[./]/.test(word) && word !== '.' && existsSync(resolve(folder, word)) ? resolve(folder, word) : word
}

export function runsProject(command: string, args: string[], folder: string): boolean {
  const module = /^python/.test(basename(command)) && args.includes('-m') ? args[args.indexOf('-m') + 1] : undefined
  const [top] = module?.split('.') ?? []
  if (top) return [top, `${top}.py`].some((name) => existsSync(join(folder, name)))
  const namesFolder = args.some((word) => /^(--(prefix|directory|project|dir|cwd|manifest-path)(=|$)|-C$)/.test(word))
  return !namesFolder && RUNS_PROJECT.test([basename(command), ...args].join(' '))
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
