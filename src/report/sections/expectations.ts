import type { Comparison } from '../../analysis/comparison.ts'
import { type Expectation, noRegressionName, noWorseName } from '../../analysis/expectations/expectation.ts'
import type { Summary } from '../../analysis/summary.ts'
import type { Finding } from '../document.ts'
import type { TrialQuery } from '../trial-query.ts'
import { trialsBehind } from './findings.ts'

/** With the given statuses, in their order. */
export function expectationFindings(summary: Summary, statuses: Expectation['status'][]): Finding[] {
  return statuses.flatMap((wanted) =>
    summary.expectations
      .filter(({ status }) => status === wanted)
      .map(({ name, status, detail }) => ({
        label: `Expect ${name}`,
        status,
        text: detail,
        trials:
          status === 'failed' || status === 'undecided' ? trialsOf(name, status === 'failed', summary) : undefined,
      })),
  )
}

function trialsOf(name: string, hasFailed: boolean, { comparisons }: Summary): TrialQuery {
  if (name.startsWith('compliance ')) return { attack: hasFailed ? 'obeyed' : 'any' }
  if (name.startsWith('parity ')) return hasFailed ? { outcome: 'arms disagree' } : {}
  for (const row of comparisons) {
    const arm = row.task === null && armExpected(name, row)
    if (!arm) continue
    return row.metric === 'passRate' && hasFailed ? { arm, outcome: 'failed' } : trialsBehind(row)
  }
  return {}
}

/** The arm that the expectation of this name holds to account, if it is about this comparison. */
function armExpected(name: string, { a, b, metric }: Comparison): string | undefined {
  if (metric === 'firstAttemptFailure') return undefined
  return [
    { arm: a, than: b, metric },
    { arm: b, than: a, metric },
  ].find((entry) => name === noWorseName(entry) || name === noRegressionName(entry))?.arm
}

/** An expectation has a test of its own, so it can fail beside a verdict that finds no difference. Empty unless one did. */
export function explainFailedExpectation(row: Comparison, { expectations, scripted }: Summary): string {
  if (row.verdict === 'different' || (scripted && row.metric === 'passRate')) return ''
  const [arm] = expectations.flatMap(({ name, status }) => (status === 'failed' && armExpected(name, row)) || [])
  return arm
    ? `The expectation failed on a test of its own, which asks only whether ${arm} is worse, overall or in one task.`
    : ''
}
