import { existsSync, readdirSync } from 'node:fs'
import { basename, join } from 'node:path'

export type StartIn = 'client' | 'work'

/** Command lines that run the project in the current folder. */
const RUNS_PROJECT =
  /^((npm|pnpm|yarn|bun) (.* )?(run|run-script|start)|(uv|poetry|pipenv|pdm|hatch|go|cargo|dotnet|swift|mix) (.* )?run|deno task|bundle exec|docker compose|make|just|mvnw?|gradlew?)( |$)/

/** Whether a command cannot work outside `folder`, since it finds its code there by name and not by a path. */
export function runsProject(command: string, args: string[], folder: string): boolean {
  const module = /^python/.test(basename(command)) && args.includes('-m') ? args[args.indexOf('-m') + 1] : undefined
  const [top] = module?.split('.') ?? []
  if (top) return [top, `${top}.py`].some((name) => existsSync(join(folder, name)))
  const namesFolder = args.some((word) => /^(--(prefix|directory|project|dir|cwd|manifest-path)(=|$)|-C$)/.test(word))
  return !namesFolder && RUNS_PROJECT.test([basename(command), ...args].join(' '))
}

/** A task whose `setup` has put files into the work folder means them for the server too. */
export function chooseStart(workDir: string | undefined): StartIn {
  return workDir !== undefined && readdirSync(workDir).length > 0 ? 'work' : 'client'
}
