import { once } from 'node:events'
import { readFileSync, writeFileSync } from 'node:fs'
import { type AddressInfo, createServer } from 'node:net'
import { join } from 'node:path'
import type { ExpectedCall } from '../../core/expected.ts'
import type { PlannedArm } from '../../core/plan.ts'
import { SHELL } from '../../core/shell.ts'
import type { Task } from '../../core/task.ts'
import { shellWord } from '../../system/text/escape.ts'
import { excerpt, listSome } from '../../system/text/format.ts'
import { shortPath } from '../../system/text/short-path.ts'
import type { Confinement } from '../../tools/shell/run-confined.ts'
import { runConfined } from '../../tools/shell/run-confined.ts'
import { selectedArms } from '../run/plan.ts'
import type { Run } from '../run/run.ts'
import { lenderOf } from '../trial/borrowed.ts'
import type { Findings } from './gate.ts'
import { onArms } from './on-arms.ts'
import type { Surveys } from './survey.ts'

const stepsOf = ({ before = [], after = [] }: Task): ExpectedCall[] => [...before, ...after]

/** Shows that each shell that the run uses is confined, that its commands start in it, and that it has the servers' data. */
export async function checkShells(run: Run, surveys: Surveys): Promise<Findings | null> {
  const selected = selectedArms(run)
  const cells = [...new Map(run.trials.map((trial) => [`${trial.arm.name} ${trial.task.id}`, trial])).values()]
  const loans = cells.flatMap(({ arm, task }) =>
    stepsOf(task).flatMap((step) => {
      const lender = lenderOf(step, arm, run.arms)
      return lender ? { arm, lender } : []
    }),
  )
  const used = run.arms.filter(
    (arm) => arm.shell && (selected.includes(arm) || loans.some(({ lender }) => lender === arm)),
  )
  if (used.length === 0) return null

  const data = new Map(
    Object.values(surveys.results).map(({ arm, workspace }) => [arm.name, run.servers.copiesIn(workspace).originals]),
  )
  const { results, problems } = await onArms(run, used, async ({ arm, servers, workspace }) => {
    data.set(arm.name, run.servers.copiesIn(workspace).originals)
    const { confinement } = servers.find(({ name }) => name === SHELL) ?? {}
    const steps = cells.flatMap((cell) =>
      stepsOf(cell.task).filter(
        (step) => step.server === SHELL && (lenderOf(step, cell.arm, run.arms) ?? cell.arm).name === arm.name,
      ),
    )
    const commands = new Set(steps.map(({ input }) => String(input?.command)))
    return (
      confinement && { escapes: await findEscapes(run, confinement), ...(await startCommands(confinement, commands)) }
    )
  })
  const pairs = used.flatMap((shell) =>
    run.arms
      .filter((other) => other.hasServer && data.has(other.name))
      .map((other) => {
        const sharesSteps = loans.some(({ arm, lender }) =>
          [arm, lender].every((one) => one === shell || one === other),
        )
        return compareData(shell, other, data, sharesSteps)
      }),
  )
  const said = (kind: 'escapes' | 'unstartable' | 'doubtful'): string[] =>
    Object.entries(results).flatMap(
      ([arm, found]) => found?.[kind].map((one) => `The shell of arm "${arm}" ${one}`) ?? [],
    )
  return {
    problems: [
      ...problems,
      ...said('escapes'),
      ...said('unstartable'),
      ...pairs.flatMap(({ problem }) => problem ?? []),
    ],
    notes: [...said('doubtful'), ...pairs.flatMap(({ note }) => note ?? [])],
    details: run.secrets.redactor.json(results),
  }
}

/** Tries each way out, on a file and a server that it makes. A command that does nothing would pass, so each try must be seen to run. */
async function findEscapes(run: Run, confinement: Confinement): Promise<string[]> {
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
async function startCommands(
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

function compareData(
  shell: PlannedArm,
  other: PlannedArm,
  data: Map<string, string[]>,
  sharesSteps: boolean,
): { problem?: string; note?: string } {
  const [own, theirs = []] = [data.get(shell.name), data.get(other.name)]
  if (!own || shell === other) return {}
  const lacking = listSome(theirs.filter((path) => !own.includes(path)).map((path) => shortPath(path)))
  if (lacking) {
    const lack = `The shell of arm "${shell.name}" lacks the data of arm "${other.name}": ${lacking}.`
    return sharesSteps || !shell.shell?.data
      ? { problem: `${lack} List that under the shell's "data".` }
      : { note: lack }
  }
  const problem = `Arms "${shell.name}" and "${other.name}" share no data, so "before" and "after" cannot be the same on both. List the same files under each one's "data", or give the shell data: [] if they check only the work folder.`
  return sharesSteps && theirs.length === 0 && !shell.shell?.hosts?.length && !shell.shell?.data ? { problem } : {}
}
