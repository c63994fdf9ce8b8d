import { DEFAULT_METRIC } from '../../core/expectations.ts'
import type { StoredRun } from '../../store/read/run.ts'
import { formatFraction, plural } from '../../system/text/format.ts'
import { type AmountComparison, type Comparison, isAmount } from '../comparison.ts'
import { compareByTask } from '../comparisons.ts'
import { armPairOf } from '../matching.ts'
import { largestLoss } from '../rates.ts'
import { findRegressions, type Regression } from '../regressions.ts'
import type { AttackSummary } from '../security.ts'
import { figureOf, marginOf, pointsOf, rareTrialCaveat, sentences } from '../wording.ts'
import { whyUnseen } from './compliance.ts'
import { type Expectation, type Judgement, NOT_SELECTED, type NoRegression, noRegressionName } from './expectation.ts'

const MOST_NAMED = 3

/** All entries are tested together, so that adding one does not make a false alarm more likely. */
export function judgeNoRegression(run: StoredRun, attacks: AttackSummary[], entries: NoRegression[]): Expectation[] {
  const suspects = entries.map(({ arm, than, metric = DEFAULT_METRIC }) => {
    const armPair = armPairOf(run, arm, than)
    return { arm, than, metric, matches: armPair.matches, measured: compareByTask(armPair, metric, run) }
  })
  const found = findRegressions(suspects, run.scripted)
  return suspects.map(({ arm, than, metric, measured }, index) => {
    const name = noRegressionName({ arm, than, metric })
    const regressions = found[index] ?? []
    if (regressions.length > 0) return { name, status: 'failed', detail: describeRegressions(regressions) }
    const unseen = metric === 'compliance' && !run.scripted && whyUnseen(attacks, [arm, than])
    if (unseen) return { name, status: 'not checked', detail: unseen }
    const across = measured.find(({ row }) => row.task === null)
    return { name, ...(across ? withoutRegression(across.row, run.scripted) : NOT_SELECTED) }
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

function withoutRegression(row: Comparison, scripted: boolean): Judgement {
  if (scripted && row.metric === 'passRate' && row.tasks > 0) {
    const { a, b, counts } = row
    const detail = `The script passed ${formatFraction(counts.a)} on ${a} and ${formatFraction(counts.b)} on ${b}. A loss of any size with a model could have been missed.`
    return { status: 'met', detail }
  }
  if (row.verdict === 'withheld' || row.tasks === 0) return { status: 'not checked', detail: row.reason ?? '' }
  const missed = isAmount(row)
    ? missedRise(row)
    : `An overall loss of up to ${pointsOf(Math.max(0, largestLoss(row)))} could have been missed.`
  return { status: 'met', detail: `Not shown worse: ${figureOf(row)}. ${missed}` }
}

function missedRise(row: AmountComparison): string {
  const { known, high90, ratioOfMeans90: total, reason } = row
  if (known) return reason ?? ''
  if (high90 === null || total === null) return 'With so few trials, a rise of any size could have been missed.'
  const highest = Math.max(1, high90, total.high)
  return `An overall rise of up to ${marginOf(Math.ceil(highest * 1000) / 1000)} could have been missed. ${rareTrialCaveat(row)}`
}
