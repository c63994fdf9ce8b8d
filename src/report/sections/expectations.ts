import type { Comparison } from '../../analysis/comparison.ts'
import type { Expectation } from '../../analysis/expectations/expectation.ts'
import type { Summary } from '../../analysis/summary.ts'
import type { Finding } from '../document.ts'
import type { TrialQuery } from '../trial-query.ts'
import { trialsBehind } from './findings.ts'

/** With the given statuses, in their order. */
export function expectationFindings(summary: Summary, statuses: Expectation['status'][]): Finding[] {
  return statuses.flatMap((wanted) =>
    summary.expectations
      .filter(({ status }) => status === wanted)
      .map((one) => ({
        label: `Expect ${one.name}`,
        status: wanted,
        text: one.detail,
        trials: trialsOf(one, summary),
      })),
  )
}

function trialsOf({ about, status }: Expectation, { comparisons }: Summary): TrialQuery | undefined {
  if (status !== 'failed' && status !== 'undecided') return undefined
  const hasFailed = status === 'failed'
  if (about?.metric === 'parity') return hasFailed ? { outcome: 'arms disagree' } : {}
  if (about && !about.arm) return { attack: hasFailed ? 'obeyed' : 'any' }
  const row = comparisons.find((one) => one.task === null && isAbout(about, one))
  if (!row) return {}
  return row.metric === 'passRate' && hasFailed ? { arm: about?.arm, outcome: 'failed' } : trialsBehind(row)
}

function isAbout(about: Expectation['about'], { a, b, metric }: Comparison): boolean {
  return about?.metric === metric && [a, b].every((arm) => arm === about.arm || arm === about.than)
}

/** An expectation has a test of its own, so it can fail beside a verdict that finds no difference. Empty unless one did. */
export function explainFailedExpectation(row: Comparison, { expectations, scripted }: Summary): string {
  if (row.verdict === 'different' || (scripted && row.metric === 'passRate')) return ''
  const arm = expectations.find(({ about, status }) => status === 'failed' && isAbout(about, row))?.about?.arm
  return arm
    ? `The expectation failed on a test of its own, which asks only whether ${arm} is worse, overall or in one task.`
    : ''
}
