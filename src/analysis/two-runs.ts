import { findDifferences } from '../engine/changes/differences.ts'
import { ownToolsCaveat } from '../store/older/caveats.ts'
import type { Unreadable } from '../store/read/records.ts'
import { armsUnderTest, cellOf, cellsOf, type RunCell, type StoredRun } from '../store/read/run.ts'
import type { StoredTrial } from '../store/read/stored-trial.ts'
import { distinct } from '../system/lists.ts'
import { listSome } from '../system/text/format.ts'
import { type Tally, tally } from './cells.ts'
import { adjustHeadline } from './claims.ts'
import { type Comparison, withReason } from './comparison.ts'
import { claimable, compareArms, SHARED_STATE } from './comparisons.ts'
import { type Match, matchCells } from './matching.ts'
import { findRegressions, type Regression } from './regressions.ts'
import { compareReliability } from './reliability.ts'
import { ALPHA } from './stats/distributions.ts'
import { sentences } from './wording.ts'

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
  regressions: ({ arm: string } & Regression)[]
  /** Settings and versions that differ between the runs. */
  changes: { name: string; before: string | null; after: string | null }[]
  /** Cells of arms under test that only one run has. */
  unmatched: { arm: string; task: string; onlyIn: 'before' | 'after' }[]
  arms: { arm: string; comparisons: Comparison[] }[]
}

export function compareTwoRuns(before: StoredRun, after: StoredRun): RunComparison {
  const sharedState = [...before.sharedState, ...after.sharedState]
  const arms = armsUnderTest(after).flatMap((arm) => {
    const matches = cellsOf(after, arm).flatMap((cell) => {
      const earlier = cellOf(before, arm, cell.task)
      return earlier ? [matchCells(cell, earlier)] : []
    })
    if (matches.length === 0) return []
    const armPair = { a: 'after', b: 'before', matches }
    // The runs met the provider at different times, and its bad day is no fault of the server.
    const reliability = compareReliability(armPair, ({ cause }) => cause !== 'provider')
    const caveat = ownToolsCaveat(arm, before.manifest, after.manifest)
    return [{ arm, matches, caveat, measured: [...compareArms(armPair, { ...after, sharedState }), reliability] }]
  })
  const unjudged: Regression = { task: null, metric: 'passRate', detail: `It cannot be ruled out. ${SHARED_STATE}` }
  // A copy's own compliance may regress. Its success and its amounts are the attack's doing.
  const suspects = arms.map(({ matches, measured }) => {
    const kept = new Set(claimable(measured, after))
    return { matches, measured: measured.filter((one) => kept.has(one) || one.row.metric === 'compliance') }
  })
  const found = findRegressions(suspects, after.scripted).map((all) =>
    sharedState.length > 0 ? [unjudged, ...all.filter(({ metric }) => metric !== 'passRate')] : all,
  )
  const adjust = adjustHeadline(
    arms.map(({ measured }) => claimable(measured, after)),
    { margin: after.margin, seeksRegressions: true },
  )
  return {
    before: sideOf(before),
    after: sideOf(after),
    scripted: after.scripted,
    margin: after.margin,
    regressions: arms.flatMap(({ arm, matches, caveat }, index) =>
      [...(found[index] ?? []), ...matches.flatMap(noLongerCompletes)].map((regression) => ({
        arm,
        ...regression,
        detail: sentences(regression.detail, regression.metric === 'totalTokens' && caveat),
      })),
    ),
    changes: changesBetween(before, after),
    unmatched: [...onlyIn('before', before, after), ...onlyIn('after', after, before)],
    arms: arms.map(({ arm, measured, caveat }, index) => ({
      arm,
      comparisons: measured
        .map(({ row }) => asRegression(row, found[index] ?? []) ?? adjust(row))
        .map((row) => (caveat && row.metric === 'totalTokens' ? withReason(row, caveat) : row)),
    })),
  }
}

function sideOf({ experiment, runName, exploratory, cells, unreadable }: StoredRun): RunSide {
  return { experiment, runName, exploratory, ...tally(cells), unreadable }
}

/** A regression has a test and an adjustment of its own, so it can be shown where a difference either way is not. */
function asRegression(row: Comparison, regressions: Regression[]): Comparison | null {
  if (!regressions.some(({ task, metric }) => task === row.task && metric === row.metric)) return null
  if (row.verdict === 'withheld' || (row.verdict === 'different' && (row.pHolm ?? 0) < ALPHA)) return row
  const reason = 'Shown worse by the one-sided test for regressions. The p and the interval given here are two-sided.'
  return { ...row, verdict: 'different', pHolm: null, reason }
}

function noLongerCompletes({ task, a: after, b: before }: Match): Regression[] {
  if (before.completed.length === 0 || after.completed.length > 0) return []
  return [{ task, metric: 'passRate', detail: 'It had completed trials before, and has none now.' }]
}

function onlyIn(side: 'before' | 'after', run: StoredRun, other: StoredRun): RunComparison['unmatched'] {
  const isUnmatched = ({ arm, task }: RunCell): boolean => armsUnderTest(run).includes(arm) && !cellOf(other, arm, task)
  return run.cells.filter(isUnmatched).map(({ arm, task }) => ({ arm, task, onlyIn: side }))
}

function settingsOf({ experiment, manifest, cells }: StoredRun): Map<string, string> {
  const trials = cells.flatMap((cell) => cell.completed)
  const seen = (read: (trial: StoredTrial) => string | null): string => listSome(distinct(trials, read))
  return new Map([
    ['experiment', experiment],
    ['agent', seen(({ agent }) => agent)],
    ['model', seen(({ model }) => model)],
    ['script', seen(({ script }) => script)],
    ['token counting', seen(({ tokenCounting }) => tokenCounting)],
    ['tool search', seen(({ toolSearch }) => toolSearch)],
    ['machine', seen(({ machine }) => machine)],
    ['seed', manifest?.settings.seed ?? ''],
    ['lifetime', manifest?.settings.lifetime ?? ''],
    ...Object.entries({ ...manifest?.settings.choices, ...manifest?.versions }),
  ])
}

function changesBetween(earlier: StoredRun, later: StoredRun): RunComparison['changes'] {
  const [before, after] = [settingsOf(earlier), settingsOf(later)]
  const differences = earlier.manifest && later.manifest ? findDifferences(earlier.manifest, later.manifest) : []
  return [
    ...[...new Set([...before.keys(), ...after.keys()])]
      .map((name) => ({ name, before: before.get(name) || null, after: after.get(name) || null }))
      .filter((change) => change.before !== change.after),
    ...differences
      .filter(({ kind }) => kind !== 'setting')
      .map(({ subject, fields, before, after }) => ({
        name: [subject, fields.join(', ')].filter(Boolean).join(': '),
        before,
        after,
      })),
  ]
}
