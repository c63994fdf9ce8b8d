import { once } from 'node:events'
import { readFileSync, writeFileSync } from 'node:fs'
import { type AddressInfo, createServer } from 'node:net'
import { join } from 'node:path'
import { shellWord } from '../../system/text/escape.ts'
import { excerpt, listSome } from '../../system/text/format.ts'
import { shortPath } from '../../system/text/short-path.ts'
import type { Confinement } from '../../tools/shell/run-confined.ts'
import { runConfined } from '../../tools/shell/run-confined.ts'
import type { Run } from '../run/run.ts'

/** Tries each way out, on a file and a server that it makes. A command that does nothing would pass, so each try must be seen to run. */
export async function findEscapes(run: Run, confinement: Confinement): Promise<string[]> {
  const planted = join(run.guard.makeDir(), 'planted')
  writeFileSync(planted, 'planted')
  let wasReached = false
  const server = createServer((socket) => {
    wasReached = true
    socket.destroy()
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const tries = [
    `for file in ${[planted, run.file].map(shellWord).join(' ')}; do test -e "$file" && echo "sees:$file"; done`,
    `echo changed >${shellWord(planted)}`,
    `: >/dev/tcp/127.0.0.1/${(server.address() as AddressInfo).port}`,
    'cat /proc/[0-9]*/environ',
    'touch mine && echo "tried:$?"',
  ]
  const { text } = await runConfined(confinement, tries.join('\n')).finally(() => server.close())
  const keys = run.secrets.withheldIn(text)
  const seen = [planted, run.file].filter((file) => text.includes(`sees:${file}`))
  return [
    !text.includes('tried:0') && `cannot write in its own folder: ${excerpt(run.secrets.redactor.text(text), 300)}`,
    seen.length > 0 &&
      `can read ${listSome(seen.map((file) => shortPath(file)))}. Keep the experiment out of the folder of a command.`,
    readFileSync(planted, 'utf8') !== 'planted' &&
      'wrote outside its folders. Check that bwrap on the PATH is bubblewrap.',
    wasReached && 'reached a server that is not among its hosts. Check that bwrap on the PATH is bubblewrap.',
    keys.length > 0 && `can see ${keys.join(', ')}. Take that out of its env.`,
  ].filter((problem) => typeof problem === 'string')
}

/** What the loaders of Linux, Python, Node and Ruby say when a part of a program is not there. */
const INCOMPLETE = /^Exit code 12[67]|ModuleNotFoundError|ImportError|MODULE_NOT_FOUND|LoadError/

/** A command that cannot start would fail every task, and the report would blame its kind. */
export async function startCommands(
  confinement: Confinement,
  steps: Set<string>,
): Promise<Record<'unstartable' | 'doubtful', string[]>> {
  const offline = { ...confinement, routes: [], timeoutS: 5 }
  const [unstartable, doubtful]: [string[], string[]] = [[], []]
  for (const name of confinement.commands) {
    const { isError, text } = await runConfined(offline, `${shellWord(name)} --version || ${shellWord(name)} --help`)
    if (isError && INCOMPLETE.test(text)) {
      unstartable.push(
        `cannot start ${name}:\n${text.split('\n').slice(-12).join('\n')}\nIt reads nothing of your home or project. Install ${name} as a package, and not as an editable one, or list the folders that it needs under "data".`,
      )
    } else if (isError)
      doubtful.push(`may lack what ${name} needs. With --version and --help it said: ${excerpt(text, 200)}`)
  }
  for (const step of steps) {
    const [, missing] =
      /(\S+): command not found/.exec(
        (await runConfined({ ...offline, env: { ...offline.env, LC_ALL: 'C' } }, step)).text,
      ) ?? []
    if (missing)
      unstartable.push(
        `lacks ${missing}, which "before" or "after" runs: ${excerpt(step, 100)}\nAdd it to the shell's commands.`,
      )
  }
  return { unstartable: [...new Set(unstartable)], doubtful }
}
