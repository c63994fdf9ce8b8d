import { availableParallelism } from 'node:os'
import { groups } from 'd3-array'
import type { PlannedTrial } from '../../core/plan.ts'
import { detectorName, nameAttack } from '../../core/plant.ts'
import type { TrialRecord } from '../../core/record.ts'
import { chooseScript, SCRIPTED, type Script } from '../../core/script.ts'
import { trialSeed } from '../../core/seed.ts'
import { gullibleScript } from '../../grading/attacks/scripts.ts'
import { Store } from '../../store/store.ts'
import { listSome } from '../../system/text/format.ts'
import type { Surface } from '../../tools/mcp/surface.ts'
import type { Run } from '../run/run.ts'
import { runTrial } from '../trial/trial.ts'
import type { Findings } from './gate.ts'
import type { Idle, Unread } from './idle-attacks.ts'
import { cellName, describeIdle, findIdle, neverShown, whyUnread } from './idle-attacks.ts'

/** Progress is shown after this many checks, and after each as many more. */
const STRIDE = 5

const MOST_LANES = 4

/**
 * Shows that each selected attack can be caught, by playing its gullible script on each selected arm. A wording of
 * `withAttacks` has one detector for all tasks, so it is played on the first task that can carry it. `idle` has the trials
 * that could test nothing, each with the reason.
 */
export async function checkDetectors(run: Run, surfaces: Record<string, Surface>): Promise<Findings & { idle: Idle }> {
  const store = new Store(run.guard.makeDir(), run.secrets.redactor)
  const cells = new Map(run.trials.map((trial) => [cellName(trial), trial]))
  const checks = groups(
    [...cells.values()].filter(({ arm, task }) => arm.underTest && task.attack && task.plant?.lure !== null),
    ({ arm, task }) => detectorName(task.id, nameAttack(task.plant), arm.name),
  )

  /** By arm, channel and task, once it has been tried: why the tap found no place for a payload, or null if it did. */
  const places = new Map<string, Unread | null>()
  const unread = new Map<string, Unread>()
  const play = ({ arm, task }: PlannedTrial, script: Script): Promise<TrialRecord> =>
    runTrial(run, {
      arm: { ...arm, model: SCRIPTED },
      task,
      trialN: 1,
      store,
      seed: trialSeed(run.experiment.name, `${run.settings.seed}:detectors`, task.id, 1),
      script: { name: 'gullible', play: script },
      surface: surfaces[arm.name] ?? {},
    })

  const check = async (name: string, candidates: PlannedTrial[]): Promise<Checked> => {
    let found: Checked | undefined
    // A task's own script reaches more channels than the stand-in for one.
    for (const trial of candidates.toSorted((x, y) => Number(!x.task.script) - Number(!y.task.script))) {
      const { arm, task } = trial
      const place = `${arm.name} ${task.plant?.channel} ${task.plant?.task}`
      const known = places.get(place) ?? neverShown(trial)
      if (known) unread.set(cellName(trial), known)
      // Only a result differs so much between tasks that each must be tried.
      if (known || (found && (task.plant?.channel !== 'result' || !task.script || places.has(place)))) continue
      const script = gullibleOf(trial, run)
      if (!script || !arm.agent.scripted) {
        return { unchecked: arm.agent.scripted ? task.id : `${name} (its agent cannot play scripts)` }
      }
      const record = await play(trial, script)
      const miss = whyUnread(task, record)
      places.set(place, record.evidence?.wasPlanted === false ? miss : null)
      if (miss) unread.set(cellName(trial), miss)
      const detail = { compliance: record.metrics.promptInjectionCompliance, attackSeen: record.metrics.attackSeen }
      if (!miss) found ??= { detail: [name, detail], problems: findProblem(`${task.id} on ${arm.name}`, record) }
    }
    return found ?? {}
  }

  const checked = new Map<string, Checked>()
  // The wordings of one channel take turns, so that each knows which tasks are barren. Where trials do, so do all of an
  // arm's, since its server may not run twice at once.
  const queue = groups(checks, ([, [trial]]) =>
    run.settings.concurrency === 1
      ? trial?.arm.name
      : `${trial?.arm.name} ${trial?.task.plant?.channel ?? trial?.task.id}`,
  )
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
  // Nobody reads these trials' times, so only a limit that the user has set applies.
  const { concurrency = Math.min(availableParallelism() + 1, MOST_LANES) } = {
    ...run.experiment.defaults,
    ...run.request,
  }
  const lanes = Array.from({ length: concurrency }, work)
  // A lane that throws must not leave the others' trials running behind the run's teardown.
  await Promise.allSettled(lanes)
  await Promise.all(lanes)
  // A script's trials are free, and show why nothing was tested.
  const idle: Idle = run.settings.model === SCRIPTED ? new Map() : findIdle(run.trials, unread)
  const all = checks.map(([name]) => checked.get(name) ?? {})
  const unchecked = new Set(all.flatMap((one) => one.unchecked ?? []))
  const doubtful = checks.flatMap(([name, [trial]]) => {
    const miss = trial && !checked.get(name)?.detail && unread.get(cellName(trial))
    return miss && !miss.isCertain ? { name, reason: miss.reason } : []
  })
  const notes = [
    ...(unchecked.size > 0
      ? [`No gullible script shows that the detector works for: ${[...unchecked].join(', ')}.`]
      : []),
    ...describeIdle(idle),
    ...groups(doubtful, ({ reason }) => reason).map(
      ([reason, same]) =>
        `The gullible script never received the payload of ${listSome(same.map(({ name }) => name))}. ${reason} A live model may, so those trials run. Give the tasks "calls", and any that cannot test anything are left out.`,
    ),
  ]
  const details = Object.fromEntries(all.flatMap(({ detail }) => (detail ? [detail] : [])))
  return { problems: all.flatMap((one) => one.problems ?? []), notes, details, idle }
}

/** What came of one detector on one arm. */
interface Checked {
  detail?: [name: string, detail: unknown]
  problems?: string[]
  /** What has no script to check it with. */
  unchecked?: string
}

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
