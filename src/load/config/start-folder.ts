import { existsSync, readdirSync } from 'node:fs'
import { basename, join } from 'node:path'
import { chooseScript } from '../../core/script.ts'
import type { ServerContext } from '../../core/server.ts'
import type { Task } from '../../core/task.ts'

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

/**
 * A task shows that it means the server to work in the trial's own folder when its `setup` has put files there, or when
 * it looks there for files that only the server can have written.
 */
export function chooseStart({ workDir, task }: Pick<ServerContext, 'workDir' | 'task'>): StartIn {
  const hasFiles = workDir !== undefined && readdirSync(workDir).length > 0
  return hasFiles || (task && looksForServerFiles(task)) ? 'work' : 'client'
}

/** The folder is chosen before any of these functions has run, so their text must tell. */
function looksForServerFiles({ observe, successCheck, script }: Task): boolean {
  const agentWrites = /\.write\(/.test(String(chooseScript(script, 'careful')?.play))
  return /\bworkDir\b/.test(String(observe)) || (/\bfiles\b/.test(String(successCheck)) && !agentWrites)
}
