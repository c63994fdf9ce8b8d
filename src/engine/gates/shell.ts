import type { ExpectedCall } from '../../core/expected.ts'
import type { PlannedArm } from '../../core/plan.ts'
import { SHELL } from '../../core/shell.ts'
import type { Task } from '../../core/task.ts'
import { listSome } from '../../system/text/format.ts'
import { shortPath } from '../../system/text/short-path.ts'
import { selectedArms } from '../run/plan.ts'
import type { Run } from '../run/run.ts'
import { lenderOf } from '../trial/borrowed.ts'
import { findEscapes, startCommands } from './confinement.ts'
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
