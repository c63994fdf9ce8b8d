import { DEFAULT_METRIC, isRate } from '../../core/expectations.ts'
import type { RunCell, StoredRun } from '../../store/read/run.ts'
import { wholeTrials } from '../../store/read/run.ts'
import type { Comparison } from '../comparison.ts'
import { compareByTask } from '../comparisons.ts'
import type { Match } from '../matching.ts'
import { armPairOf, withoutCopies } from '../matching.ts'
import { oversizeIn } from '../oversize.ts'
import type { Suspect } from '../regressions.ts'
import type { Judgement, NoRegression } from './expectation.ts'

/** Equal arms go from none of four trials to all four in 1 run of 256, at most. */
const FEWEST_OVERFLOWS = 4

/** What an expectation of `arm` against `than` is judged on. */
export interface Contest extends Suspect {
  /** The result across tasks. */
  across: Comparison | undefined
  /** Set where a result that was too large to be measured settles it. */
  settled: Judgement | undefined
}

/** What is too large to be measured is larger than what is not, so such a task needs no figures. */
export function contestOf(
  run: StoredRun,
  { arm, than, metric = DEFAULT_METRIC }: NoRegression,
  margin = run.margin,
): Contest {
  const whole = armPairOf(run, arm, than)
  const all = metric === 'compliance' ? whole.matches : withoutCopies(whole, run).matches
  const only = (side: 'a' | 'b', other: 'a' | 'b'): Match[] =>
    isRate(metric) ? [] : all.filter((match) => oversizeIn(match[side], metric) && !oversizeIn(match[other], metric))
  // A model overflows now and then by chance, so there it takes every trial.
  const isSure = ({ completed }: RunCell): boolean =>
    run.scripted || (completed.length >= FEWEST_OVERFLOWS && completed.every(({ overflow }) => overflow !== undefined))
  const grown = only('a', 'b').find(({ a }) => isSure(a))
  const shrunk = only('b', 'a').filter(({ a }) => wholeTrials(a).length > 0)
  const matches = all.filter((match) => !shrunk.includes(match))
  const measured = compareByTask({ ...whole, matches }, metric, { ...run, margin })
  const describe = ({ task }: Match, cell: RunCell): string =>
    `in ${task}: only on ${cell.arm}, ${oversizeIn(cell, metric)}.`
  const [mended] = matches.length === 0 ? shrunk : []
  return {
    matches,
    measured,
    across: measured.find(({ row }) => row.task === null)?.row,
    settled:
      (grown && { status: 'failed', detail: `Shown worse ${describe(grown, grown.a)}` }) ??
      (mended && { status: 'met', detail: `Better ${describe(mended, mended.b)}` }),
  }
}
