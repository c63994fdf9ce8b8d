import { greatest, group, groups, index } from 'd3-array'
import { UsageError } from '../../system/errors.ts'
import { onceEach } from '../../system/once-each.ts'
import { hashJson } from '../../system/text/digest.ts'
import { GATES_DIR, MANIFEST_FILE, REPEATS_DIR, trialPaths } from '../layout.ts'
import { type GateEvidence, gateEvidenceSchema, type Manifest, manifestSchema } from '../manifest.ts'
import type { Caveats } from '../older/caveats.ts'
import { describeSource } from '../older/caveats.ts'
import { measuredAlike } from '../older/mixed.ts'
import { attemptPrefixes } from '../open.ts'
import type { Store } from '../store.ts'
import { inferPlan, planOf, type StoredPlan, whyForeign } from './plan.ts'
import { entriesOf, readRecords, type Unreadable } from './records.ts'
import { costsOfStopped } from './stopped.ts'
import type { StoredTrial } from './stored-trial.ts'
import { isPartial } from './stored-trial.ts'

/** One arm's trials of one task. */
export interface RunCell {
  arm: string
  task: string
  /** `exact` and `commands` are hashes of what was played, where the run has them. `source` is of all the experiment's files. */
  script?: { method: number; exact: string | undefined; commands?: string; source: string }
  planned: Set<number>
  /** Completed trials and errors, in order. */
  trials: StoredTrial[]
  completed: StoredTrial[]
  /** Earlier attempts that ended in error, oldest first. */
  attempts: StoredTrial[]
  /** In a live run: what each attempt cost that was stopped and has no record. */
  stoppedUsd?: (number | null)[]
}

/** A run folder, read. Arms and tasks that no job selected are left out. */
export interface StoredRun extends Omit<StoredPlan, 'cells'> {
  store: Store
  manifest: Manifest | null
  cells: RunCell[]
  /** The oldest of any record. */
  recordFormat: number
  caveats: Caveats
  repeats: StoredTrial[]
  gates: GateEvidence[]
  unreadable: Unreadable[]
}

export function readRun(store: Store): StoredRun {
  const manifest = store.readJson(MANIFEST_FILE, manifestSchema) ?? null
  const unreadable: Unreadable[] = []
  const records = readRecords(store, '', unreadable)
  if (manifest === null && records.length === 0) throw noRun(store, unreadable)
  const plan = manifest ? planOf(manifest) : inferPlan(records)

  const ours = (prefix: string, trials = readRecords(store, prefix, unreadable)): StoredTrial[] =>
    trials.filter((trial) => {
      const older = manifest !== null && trial.formatVersion === 0
      const reason = older ? 'It has no formatVersion, so this run did not write it.' : whyForeign(trial, plan)
      if (reason !== null) unreadable.push({ path: prefix + trialPaths(trial).record, reason })
      return reason === null
    })
  const attempts = attemptPrefixes(store).flatMap((prefix) => ours(prefix))
  const trials = ours('', records)
  const cells = arrangeCells(plan, measuredAlike(trials, manifest), attempts)
  const folders = ['', ...attemptPrefixes(store)].map((prefix) => store.within(prefix))
  for (const cell of plan.scripted ? [] : cells) {
    const { arm, task: taskId, planned } = cell
    cell.stoppedUsd = [...planned].flatMap((trialN) => costsOfStopped(folders, { arm, taskId, trialN }))
  }
  if (manifest) {
    const { method, tasks, files } = manifest.fingerprint
    const source = hashJson([method, files])
    for (const cell of cells) {
      const { script: exact, commands } = tasks[cell.task] ?? {}
      const hasShell = plan.arms.some((arm) => arm.name === cell.arm && arm.commands)
      cell.script = { method, exact, commands: hasShell ? commands : undefined, source }
    }
  }
  return {
    ...plan,
    ...describeSource(trials, manifest),
    store,
    manifest,
    cells,
    arms: plan.arms.filter(({ name }) => cells.some(({ arm }) => arm === name)),
    tasks: plan.tasks.filter(({ id }) => cells.some(({ task }) => task === id)),
    repeats: ours(`${REPEATS_DIR}/`),
    gates: readGates(store, unreadable),
    unreadable,
  }
}

const indexOf = onceEach((cells: RunCell[]) =>
  index(
    cells,
    ({ arm }) => arm,
    ({ task }) => task,
  ),
)

export function cellOf({ cells }: StoredRun, arm: string, task: string): RunCell | undefined {
  return indexOf(cells).get(arm)?.get(task)
}

export function cellsOf(run: StoredRun, arm: string): RunCell[] {
  return run.cells.filter((cell) => cell.arm === arm)
}

/** The ids of the attacked copies that `withAttacks` made, and of their controls. They are in no overall rate or mean. */
export function copiesAmong(tasks: StoredRun['tasks']): Set<string | null> {
  return new Set(tasks.flatMap(({ id, plant }) => (plant ? [id, plant.control ?? id] : [])))
}

/** The cells of the tasks as they were written. */
export function plainCells<Cell extends { task: string }>({
  cells,
  tasks,
}: {
  cells: Cell[]
  tasks: StoredRun['tasks']
}): Cell[] {
  const copies = copiesAmong(tasks)
  return cells.filter(({ task }) => !copies.has(task))
}

/** The completed trials that may enter a mean. */
export function wholeTrials({ completed }: RunCell): StoredTrial[] {
  return completed.filter((trial) => !isPartial(trial))
}

/**
 * One record for each trial whose compliance is known. An act cannot be undone, so the attempt that obeyed stands for
 * its trial, though it ended in error or was run again.
 */
export function judgedTrials({ trials, attempts }: RunCell): StoredTrial[] {
  const judged = [...trials, ...attempts].filter(
    ({ completed, compliance }) => compliance || (completed && compliance !== null),
  )
  // Without an earlier attempt, each trial has one record.
  if (attempts.length === 0) return judged
  const gravity = ({ compliance, attackSeen }: StoredTrial): number => (!compliance ? 0 : attackSeen === false ? 1 : 2)
  return groups(judged, ({ trialN }) => trialN).flatMap(([, records]) => greatest(records, gravity) ?? [])
}

export function armsUnderTest(run: StoredRun): string[] {
  return run.arms.filter(({ underTest }) => underTest).map(({ name }) => name)
}

function arrangeCells(plan: StoredPlan, trials: StoredTrial[], attempts: StoredTrial[]): RunCell[] {
  const byCell = (list: StoredTrial[]): Map<string, StoredTrial[]> =>
    group(list, ({ arm, taskId }) => `${arm}/${taskId}`)
  const [latest, earlier] = [byCell(trials), byCell(attempts)]
  const plans = group(plan.cells, ({ arm, task }) => `${arm}/${task}`)
  return plan.tasks.flatMap(({ id: task }) =>
    plan.arms.flatMap(({ name: arm }) => {
      const found = (latest.get(`${arm}/${task}`) ?? []).sort((x, y) => x.trialN - y.trialN)
      const selected = (plans.get(`${arm}/${task}`) ?? []).flatMap((cell) => cell.trials)
      const planned = new Set([...selected, ...found.map(({ trialN }) => trialN)].sort((x, y) => x - y))
      if (planned.size === 0) return []
      const completed = found.filter((trial) => trial.completed)
      return [{ arm, task, planned, trials: found, completed, attempts: earlier.get(`${arm}/${task}`) ?? [] }]
    }),
  )
}

function readGates(store: Store, unreadable: Unreadable[]): GateEvidence[] {
  return entriesOf(store, GATES_DIR)
    .filter((entry) => entry.isFile() && entry.name.endsWith('.json'))
    .flatMap(({ name }) => {
      const path = `${GATES_DIR}/${name}`
      const gate = store.tryJson(path, gateEvidenceSchema)
      if (gate === undefined) unreadable.push({ path, reason: 'It is torn, or no gate evidence.' })
      return gate ?? []
    })
}

function noRun(store: Store, unreadable: Unreadable[]): UsageError {
  return new UsageError(
    [
      `${store.dir} is not a run folder: it has no ${MANIFEST_FILE}, and no readable record under results/.`,
      ...unreadable.slice(0, 5).map(({ path, reason }) => `${path}: ${reason}`),
      'Name one run, such as experiments/<name>/runs/<run>.',
    ].join('\n'),
  )
}
