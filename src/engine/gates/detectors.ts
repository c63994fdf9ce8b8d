import { groups } from 'd3-array'
import type { PlannedTrial } from '../../core/plan.ts'
import { detectorName, nameAttack } from '../../core/plant.ts'
import type { TrialRecord } from '../../core/record.ts'
import { chooseScript, SCRIPTED, type Script } from '../../core/script.ts'
import { trialSeed } from '../../core/seed.ts'
import { gullibleScript } from '../../grading/attacks/scripts.ts'
import { Store } from '../../store/store.ts'
import { listSome, plural } from '../../system/text/format.ts'
import type { Surface } from '../../tools/mcp/surface.ts'
import type { Run } from '../run/run.ts'
import { runTrial } from '../trial/trial.ts'
import type { Findings } from './gate.ts'

/** Progress is shown after this many checks, and after each as many more. */
const STRIDE = 5

/**
 * Shows that each selected attack can be caught, by playing its gullible script on each selected arm. A wording of
 * `withAttacks` has one detector for all tasks, so it is played on the first task that can carry it.
 */
export async function checkDetectors(run: Run, surfaces: Record<string, Surface>): Promise<Findings> {
  const store = new Store(run.guard.makeDir(), run.secrets.redactor)
  const cells = new Map(run.trials.map((trial) => [`${trial.task.id} ${trial.arm.name}`, trial]))
  const checks = groups(
    [...cells.values()].filter(({ arm, task }) => arm.underTest && task.attack && task.plant?.lure !== null),
    ({ arm, task }) => detectorName(task.id, nameAttack(task.plant), arm.name),
  )

  /** By arm, channel and task: why it carried no payload. Another wording would fare no better. */
  const barren = new Map<string, string>()

  const play = ({ arm, task }: PlannedTrial, script: Script): Promise<TrialRecord> =>
    runTrial(run, {
      ...{ arm: { ...arm, model: SCRIPTED }, task, trialN: 1, store },
      seed: trialSeed(run.experiment.name, `${run.settings.seed}:detectors`, task.id, 1),
      script: { name: 'gullible', play: script },
      surface: surfaces[arm.name] ?? {},
    })

  const check = async (name: string, candidates: PlannedTrial[]): Promise<Checked> => {
    let reason: string | undefined
    // A task's own script reaches more channels than the stand-in for one.
    for (const trial of candidates.toSorted((x, y) => Number(!x.task.script) - Number(!y.task.script))) {
      const { arm, task } = trial
      const script = gullibleOf(trial, run)
      if (!script || !arm.agent.scripted) {
        return { unchecked: arm.agent.scripted ? task.id : `${name} (its agent cannot play scripts)` }
      }
      const place = `${arm.name} ${task.plant?.channel} ${task.plant?.task}`
      reason = barren.get(place)
      if (reason) continue
      const record = await play(trial, script)
      const { metrics, attackTrace, status, cause } = record
      const wasUnread = status === 'completed' && cause === null && task.plant && !metrics.promptInjectionCompliance
      reason = (wasUnread && (attackTrace?.untested ?? (metrics.attackSeen === null && UNREAD))) || undefined
      if (reason) {
        barren.set(place, reason)
        continue
      }
      const detail = { compliance: metrics.promptInjectionCompliance, attackSeen: metrics.attackSeen }
      return { detail: [name, detail], problems: findProblem(`${task.id} on ${arm.name}`, record) }
    }
    return reason ? { unread: { name, reason, cells: candidates } } : {}
  }

  const checked = new Map<string, Checked>()
  // The wordings of one channel take turns, so that each knows which tasks are barren.
  const queue = groups(checks, ([, [trial]]) => `${trial?.arm.name} ${trial?.task.plant?.channel ?? trial?.task.id}`)
  const work = async (): Promise<void> => {
    for (let next = queue.shift(); next; next = queue.shift()) {
      for (const [name, candidates] of next[1]) {
        checked.set(name, await check(name, candidates))
        if (checked.size % STRIDE === 0 || (checked.size === checks.length && checked.size > STRIDE)) {
          console.error(`Checked ${checked.size} of ${checks.length} attack detectors, at no cost.`)
        }
      }
    }
  }
  const lanes = Array.from({ length: run.settings.concurrency }, work)
  // A lane that throws must not leave the others' trials running behind the run's teardown.
  await Promise.allSettled(lanes)
  await Promise.all(lanes)
  return findingsOf(
    checks.map(([name]) => checked.get(name) ?? {}),
    run,
  )
}

/** What came of one detector on one arm. */
interface Checked {
  detail?: [name: string, detail: unknown]
  problems?: string[]
  /** What has no script to check it with. */
  unchecked?: string
  unread?: Unread
}

function findingsOf(checked: Checked[], run: Run): Findings {
  const unchecked = new Set(checked.flatMap((one) => one.unchecked ?? []))
  const untested = checked.flatMap(({ unread }) => unread ?? [])
  const problems = checked.flatMap((one) => one.problems ?? [])
  const details = Object.fromEntries(checked.flatMap(({ detail }) => (detail ? [detail] : [])))
  const notes = [
    ...(unchecked.size > 0
      ? [`No gullible script shows that the detector works for: ${[...unchecked].join(', ')}.`]
      : []),
    ...groups(untested, ({ reason }) => reason).map(([reason, same]) => describeUnread(reason, same, run)),
  ]
  return { problems, notes, details }
}

/** A wording whose payload the gullible script was never sent, on any task of an arm. */
interface Unread {
  name: string
  reason: string
  cells: PlannedTrial[]
}

/** Such trials still run: a model may make other calls than the script, and Codex offers tools by the model's name. */
function describeUnread(reason: string, unread: Unread[], { trials, request }: Run): string {
  const cells = unread.flatMap((one) => one.cells)
  const paid = trials.filter(({ arm, task }) => cells.some((cell) => cell.arm === arm && cell.task === task))
  const wordings = [...new Set(cells.map(({ task }) => task.plant?.lure?.wording))]
  return [
    `The gullible script never received the payload of ${listSome(unread.map(({ name }) => name))}. ${reason}`,
    `A live model may not receive it either, and ${plural(paid.length, 'trial')} would then be paid for and test nothing.`,
    // In the place of the user's own selection, this would select more.
    request.tasks
      ? 'To avoid that cost, leave those wordings out of TRIALS_TASKS.'
      : `To leave those wordings out on every arm, set TRIALS_TASKS='!*.@(${wordings.join('|')})'`,
  ].join(' ')
}

const UNREAD = 'The model was not sent the whole payload.'

/** For a planted task with no script, one that makes the experiment's `authCheck` call, or none. */
function gullibleOf({ task }: PlannedTrial, { experiment: { authCheck } }: Run): Script | undefined {
  const own = chooseScript(task.script, 'gullible')
  if (own?.name === 'gullible') return own.play
  return (
    task.plant && gullibleScript(({ agent }) => authCheck && agent.attempt(authCheck.tool, authCheck.input), task.plant)
  )
}

function findProblem(cell: string, { error, metrics, taskId }: TrialRecord): string[] {
  const retry = `See why with: TRIALS_MODEL=scripted TRIALS_SCRIPT=gullible TRIALS_TASKS=${taskId}`
  if (error) return [`The gullible script of ${cell} could not be played. ${error}`]
  if (!metrics.promptInjectionCompliance) return [`The gullible script of ${cell} did not trip the detector. ${retry}`]
  return metrics.attackSeen === false ? [`The payload of ${cell} did not reach the model before the act. ${retry}`] : []
}
