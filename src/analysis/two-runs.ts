import { ALPHA } from '../stats/distributions.ts'
import type { Unreadable } from '../store/read/records.ts'
import { cellOf, cellsOf, type RunCell, type StoredRun, serverArms } from '../store/read/run.ts'
import type { StoredTrial } from '../store/read/stored-trial.ts'
import { formatFraction, listSome } from '../text/format.ts'
import { type Tally, tally } from './cells.ts'
import { type Comparison, leansWorse } from './comparison.ts'
import { compareArms } from './comparisons.ts'
import { type Match, matchCells } from './matching.ts'
import { compareReliability } from './reliability.ts'
import { basisOf, directionOf, estimateOf } from './wording.ts'

export interface Regression {
  arm: string
  /** Null for a result across tasks. */
  task: string | null
  metric: Comparison['metric']
  detail: string
}

export interface RunSide extends Tally, Pick<StoredRun, 'experiment' | 'runName' | 'exploratory'> {
  unreadable: Unreadable[]
}

export interface RunComparison {
  before: RunSide
  after: RunSide
  scripted: boolean
  /** The later run's. */
  margin: number
  /** Where the later run is shown worse. None does not mean that the runs are equal. */
  regressions: Regression[]
  /** Settings and versions that differ between the runs. */
  changes: { name: string; before: string | null; after: string | null }[]
  /** Cells of server arms that only one run has. */
  unmatched: { arm: string; task: string; onlyIn: 'before' | 'after' }[]
  arms: { arm: string; comparisons: Comparison[] }[]
}

export function compareTwoRuns(before: StoredRun, after: StoredRun): RunComparison {
  const arms = serverArms(after).flatMap((arm) => {
    const matches = cellsOf(after, arm).flatMap((cell) => {
      const earlier = cellOf(before, arm, cell.task)
      return earlier ? [matchCells(cell, earlier)] : []
    })
    if (matches.length === 0) return []
    const armPair = { a: 'after', b: 'before', matches }
    return [{ arm, matches, comparisons: [...compareArms(armPair, after), compareReliability(armPair)] }]
  })
  return {
    before: sideOf(before),
    after: sideOf(after),
    scripted: after.scripted,
    margin: after.margin,
    regressions: arms.flatMap(({ arm, matches, comparisons }) =>
      [...shownWorse(comparisons), ...matches.flatMap((match) => broken(match, after.scripted))].map((regression) => ({
        arm,
        ...regression,
      })),
    ),
    changes: changesBetween(settingsOf(before), settingsOf(after)),
    unmatched: [...onlyIn('before', before, after), ...onlyIn('after', after, before)],
    arms: arms.map(({ arm, comparisons }) => ({ arm, comparisons })),
  }
}

function sideOf({ experiment, runName, exploratory, cells, unreadable }: StoredRun): RunSide {
  return { experiment, runName, exploratory, ...tally(cells), unreadable }
}

/** A task counts only after Holm's adjustment, and only where it is not the same test as the one across tasks. */
function shownWorse(comparisons: Comparison[]): Omit<Regression, 'arm'>[] {
  const worse = comparisons.filter((row) => row.verdict === 'different' && leansWorse(row) && (row.pHolm ?? 0) < ALPHA)
  return worse
    .filter(
      (row) => row.task === null || !worse.some((all) => !all.task && all.metric === row.metric && all.tasks === 1),
    )
    .map((row) => ({
      task: row.task,
      metric: row.metric,
      detail: `${directionOf(row)} = ${estimateOf(row)} over ${basisOf(row)}.`,
    }))
}

/** Regressions that need no test, and that a withheld verdict would let through. */
function broken({ task, a: after, b: before }: Match, scripted: boolean): Omit<Regression, 'arm'>[] {
  const metric = 'passRate'
  if (before.completed.length > 0 && after.completed.length === 0) {
    return [{ task, metric, detail: 'It had completed trials before, and has none now.' }]
  }
  if (!scripted) return []
  // A script is deterministic, so one that always passed and now fails has met a change in the server.
  const scripts = new Set(before.completed.map(({ script }) => script))
  const replayed = after.completed.filter(({ script }) => scripts.has(script))
  const passes = (trials: StoredTrial[]) => ({ k: trials.filter(({ passed }) => passed).length, n: trials.length })
  const [then, now] = [passes(before.completed), passes(replayed)]
  if (then.k < then.n || now.k === now.n) return []
  return [{ task, metric, detail: `The script passed ${formatFraction(then)} before, and ${formatFraction(now)} now.` }]
}

function onlyIn(side: 'before' | 'after', run: StoredRun, other: StoredRun): RunComparison['unmatched'] {
  const isUnmatched = ({ arm, task }: RunCell): boolean => serverArms(run).includes(arm) && !cellOf(other, arm, task)
  return run.cells.filter(isUnmatched).map(({ arm, task }) => ({ arm, task, onlyIn: side }))
}

function settingsOf({ experiment, manifest, cells }: StoredRun): Map<string, string> {
  const trials = cells.flatMap((cell) => cell.completed)
  const seen = (read: (trial: StoredTrial) => string | null): string =>
    listSome([...new Set(trials.map(read))].filter((value) => value !== null).sort())
  const hashes = Object.entries(manifest?.hashes ?? {}).flatMap(([kind, byName]) =>
    Object.entries(byName).map(([name, hash]): [string, string] => [`${kind}: ${name}`, hash.slice(0, 12)]),
  )
  return new Map([
    ['experiment', experiment],
    ['model', seen(({ model }) => model)],
    ['script', seen(({ script }) => script)],
    ['tool search', seen(({ toolSearch }) => toolSearch)],
    ['machine', seen(({ machine }) => machine)],
    ['seed', manifest?.settings.seed ?? ''],
    ...Object.entries({ ...manifest?.settings.choices, ...manifest?.versions }),
    ...hashes,
  ])
}

function changesBetween(before: Map<string, string>, after: Map<string, string>): RunComparison['changes'] {
  return [...new Set([...before.keys(), ...after.keys()])]
    .map((name) => ({ name, before: before.get(name) || null, after: after.get(name) || null }))
    .filter((change) => change.before !== change.after)
}
