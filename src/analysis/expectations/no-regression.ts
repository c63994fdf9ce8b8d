import { DEFAULT_METRIC } from '../../core/expectations.ts'
import type { StoredRun } from '../../store/read/run.ts'
import { formatFraction, listSome, plural } from '../../system/text/format.ts'
import { isKnown, REGRESSION_LEVEL } from '../claims.ts'
import type { Measured } from '../comparison.ts'
import { type AmountComparison, type Comparison, isAmount, leansWorse } from '../comparison.ts'
import type { Rules } from '../comparisons.ts'
import { NEEDS_A_MODEL } from '../comparisons.ts'
import { largestLoss, tablesOf } from '../rates.ts'
import { findRegressions, type Regression } from '../regressions.ts'
import { fisherHigher, tHigher } from '../stats/one-sided.ts'
import { figureOf, marginOf, pointsOf, rareTrialCaveat, sentences } from '../wording.ts'
import { whyUnseen } from './compliance.ts'
import { contestOf } from './contest.ts'
import type { Results } from './expectation.ts'
import {
  type Expectation,
  type Judgement,
  judgeShared,
  type NoRegression,
  unjudged,
  withoutTrials,
} from './expectation.ts'

const MOST_NAMED = 3

/** All entries are tested together, so that adding one does not make a false alarm more likely. */
export function judgeNoRegression(run: StoredRun, { attacks }: Results, entries: NoRegression[]): Expectation[] {
  const contests = entries.map((entry) => ({ entry, ...contestOf(run, entry) }))
  const found = findRegressions(contests, run.scripted)
  return contests.map(({ entry, settled, across, measured }, index) => {
    const { arm, than, metric = DEFAULT_METRIC } = entry
    const judge = (regressions: Regression[]): Judgement => {
      if (regressions.length > 0) return { status: 'failed', detail: describeRegressions(regressions) }
      if (!across) return withoutTrials(run, metric, [arm, than])
      if (metric === 'compliance' && run.scripted) return { status: 'not checked', detail: NEEDS_A_MODEL.compliance }
      const unseen = metric === 'compliance' && whyUnseen(attacks, [arm, than])
      return unseen ? { status: 'undecided', detail: unseen } : withoutRegression(across, measured, run)
    }
    const judgement = judgeShared(run, entry) ?? settled ?? judge(found[index] ?? [])
    return { name: `no regression of ${arm} against ${than} on ${metric}`, about: { metric, arm, than }, ...judgement }
  })
}

export function describeRegressions(regressions: Regression[]): string {
  const rest = regressions.length - MOST_NAMED
  return sentences(
    ...regressions
      .slice(0, MOST_NAMED)
      .map(({ task, detail }) => `Shown worse ${task ? `in ${task}` : 'overall'}: ${detail}`),
    rest > 0 && `It is also worse in ${plural(rest, 'more task')}.`,
  )
}

function withoutRegression(row: Comparison, measured: Measured[], { scripted, margin }: Rules): Judgement {
  if (scripted && row.metric === 'passRate' && row.tasks > 0) {
    const { a, b, counts } = row
    const detail = `The script passed ${formatFraction(counts.a)} on ${a} and ${formatFraction(counts.b)} on ${b}. A loss of any size with a model could have been missed.`
    return { status: 'met', detail }
  }
  if (row.verdict === 'withheld' || row.tasks === 0) return unjudged(row)
  const lacking = measured.flatMap(({ row: { task, tasks, lost } }) => (task && tasks === 0 && lost.a > 0 ? task : []))
  if (lacking.length > 0) return unjudged({ ...row, reason: `${row.a} has no value in ${listSome(lacking)}.` })
  if (measured.some((one) => one.row === row && isTooSmall(one, margin))) {
    const detail = `It looks worse, and there are too few trials to test that: ${figureOf(row)}. Run with TRIALS_N=5 or more.`
    return { status: 'undecided', detail }
  }
  const missed = isAmount(row)
    ? missedRise(row)
    : `An overall loss of up to ${pointsOf(Math.max(0, largestLoss(row)))} could have been missed.`
  return { status: 'met', detail: `Not shown worse: ${figureOf(row)}. ${missed}` }
}

/** The arm looks worse, and no loss of any size could have been shown. */
function isTooSmall({ row, sample }: Measured, margin: number): boolean {
  if (!leansWorse(row) || isKnown(row)) return false
  if (isAmount(row))
    return (row.ratio ?? 1) > margin && (row.low === null || tHigher(0, row.trials.a).p >= REGRESSION_LEVEL)
  const atWorst = tablesOf(sample).map(({ a, b }) => ({ a: { k: a.n, n: a.n }, b: { k: 0, n: b.n } }))
  return fisherHigher(atWorst).p >= REGRESSION_LEVEL
}

function missedRise(row: AmountComparison): string {
  const { known, high90, ratioOfMeans90: total, reason } = row
  if (known) return reason ?? ''
  if (high90 === null || total === null) return 'With so few trials, a rise of any size could have been missed.'
  const highest = Math.max(1, high90, total.high)
  return `An overall rise of up to ${marginOf(Math.ceil(highest * 1000) / 1000)} could have been missed. ${rareTrialCaveat(row)}`
}
