import { compareTwoRuns, type RunComparison } from '../analysis/two-runs.ts'
import { armsUnderTest, readRun, type StoredRun } from '../store/read/run.ts'
import type { Store } from '../store/store.ts'
import { UsageError } from '../system/errors.ts'
import { listSome } from '../system/text/format.ts'

export { renderComparison } from './sections/two-runs.ts'

/**
 * Sets each arm under test of one run beside the arm of that name in another: paired where seeds match, else unpaired.
 * In every comparison a is `after` and b is `before`. Throws a UsageError when the runs cannot be compared.
 */
export function compareRuns(before: Store, after: Store): RunComparison {
  const [earlier, later] = [readRun(before), readRun(after)]
  const replay = [earlier, later].find(({ manifest }) => manifest?.replay)
  if (replay)
    throw new UsageError(
      `${replay.store.dir} is a replay, and no sample to compare. Its own report sets it beside its recording.`,
    )
  if (earlier.scripted !== later.scripted) {
    const [scripted, live] = earlier.scripted ? [before, after] : [after, before]
    throw new UsageError(`${scripted.dir} is scripted and ${live.dir} is live. Compare two runs of one kind.`)
  }
  const result = compareTwoRuns(earlier, later)
  if (result.arms.length === 0) {
    throw new UsageError(
      ['The runs share no task on an arm under test.', describe(earlier), describe(later)].join('\n'),
    )
  }
  return after.redactor.json(before.redactor.json(result))
}

function describe(run: StoredRun): string {
  const tasks = listSome(run.tasks.map(({ id }) => id))
  return `${run.store.dir} has the arms ${listSome(armsUnderTest(run)) || '(none)'} and the tasks ${tasks || '(none)'}.`
}
