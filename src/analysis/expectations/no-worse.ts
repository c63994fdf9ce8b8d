import { DEFAULT_METRIC, isRate } from '../../core/expectations.ts'
import type { StoredRun } from '../../store/read/run.ts'
import { listSome } from '../../system/text/format.ts'
import { ROUNDING } from '../amounts.ts'
import { isShown } from '../claims.ts'
import { type AmountComparison, isAmount, leansWorse, type RateComparison } from '../comparison.ts'
import { NEEDS_A_MODEL } from '../comparisons.ts'
import { largestLoss } from '../rates.ts'
import { findRegressions, type Suspect } from '../regressions.ts'
import { figureOf, pointsOf, rareTrialCaveat, sentences } from '../wording.ts'
import { whyUnseen } from './compliance.ts'
import { contestOf } from './contest.ts'
import type { Results } from './expectation.ts'
import { describeTolerance, type Judgement, type NoWorse, toleranceOf, unjudged, withoutTrials } from './expectation.ts'
import { describeRegressions } from './no-regression.ts'

/** Met only when a loss beyond the tolerance is ruled out. */
export function judgeNoWorse(run: StoredRun, { attacks, comparisons }: Results, entry: NoWorse): Judgement {
  const { arm, than, metric = DEFAULT_METRIC } = entry
  const within = toleranceOf(entry, run.margin)
  const contest = contestOf(run, entry, isRate(metric) ? run.margin : within)
  const { across: row, measured, settled } = contest
  if (settled) return settled
  if (!row) return withoutTrials(run, metric, [arm, than])
  if (run.scripted && !isAmount(row)) return judgeScript(contest, row, within)
  if (row.verdict === 'withheld' || row.low === null) return unjudged(row)
  // Either way the run is red. To be called worse, the arm must be so by the standard of the first screen.
  const isApart = comparisons.some(
    (one) => one.metric === metric && [one.a, one.b].every((name) => name === arm || name === than) && isShown(one),
  )
  const limit = { within, tolerance: describeTolerance(entry, run.margin), isApart }
  const judgement = isAmount(row) ? judgeAmount(row, limit) : judgeRate(row, limit)
  if (judgement.status === 'failed') return judgement
  const unmeasured = measured.filter((one) => one.row.tasks === 0).flatMap((one) => one.row.task ?? [])
  if (unmeasured.length > 0)
    return unjudged({ ...row, tasks: 0, reason: `No pair has a value in ${listSome(unmeasured)}.` })
  const unseen = metric === 'compliance' && whyUnseen(attacks, [arm, than])
  return unseen ? { status: 'undecided', detail: unseen } : judgement
}

interface Limit {
  within: number
  /** In words. */
  tolerance: string
  isApart: boolean
}

const TO_SETTLE = 'More trials or a wider "within" would settle it.'

/** A script cannot show that a model does no worse, but a server that fails it would fail a model too. */
function judgeScript(suspect: Suspect, row: RateComparison, within: number): Judgement {
  const [regressions = []] = findRegressions([suspect], true)
  if (regressions.length > 0 && observedLoss(row) > within) {
    return { status: 'failed', detail: describeRegressions(regressions) }
  }
  return { status: 'not checked', detail: NEEDS_A_MODEL[row.metric === 'passRate' ? 'passRate' : 'compliance'] }
}

function observedLoss(row: RateComparison): number {
  return leansWorse(row) ? Math.abs(row.difference ?? 0) : 0
}

function judgeRate(row: RateComparison, { within, tolerance, isApart }: Limit): Judgement {
  const loss = largestLoss(row)
  if (loss <= within) return { status: 'met', detail: `A loss beyond ${tolerance} is ruled out: ${figureOf(row)}.` }
  if (isApart && row.verdict === 'different' && observedLoss(row) > within) {
    return { status: 'failed', detail: `Shown worse: ${figureOf(row)}.` }
  }
  const detail = `A loss of up to ${pointsOf(loss)} is not ruled out, and ${tolerance} is the limit: ${figureOf(row)}. ${TO_SETTLE}`
  return { status: 'undecided', detail }
}

/** Both the ratio and the total that a user would pay must be shown to stay within the tolerance. */
function judgeAmount(row: AmountComparison, { within, tolerance, isApart }: Limit): Judgement {
  const { ratio, ratioOfMeans90: total, known, reason } = row
  const highest = Math.max(row.high90 ?? Infinity, total?.high ?? Infinity)
  // Trials that sit right on the limit leave no room for those that were not run.
  if (highest <= (known ? within * ROUNDING : within / ROUNDING)) {
    const detail = sentences(`A rise beyond ${tolerance} is ruled out: ${figureOf(row)}.`, reason, rareTrialCaveat(row))
    return { status: 'met', detail }
  }
  const isWorse =
    (row.verdict === 'different' && (ratio ?? 1) > within * ROUNDING) || (total?.low ?? 0) > within * ROUNDING
  if (isWorse && (isApart || known))
    return { status: 'failed', detail: sentences(`Shown worse: ${figureOf(row)}.`, reason) }
  return {
    status: 'undecided',
    detail: sentences(`A rise beyond ${tolerance} is not ruled out: ${figureOf(row)}.`, reason, TO_SETTLE),
  }
}
