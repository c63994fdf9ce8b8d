import { openFolder } from '../folder/open.ts'
import { compareRuns, renderComparison } from '../report/compare.ts'
import type { Outcome } from './outcome.ts'

export function run(before: string, after: string, { failOnRegression }: { failOnRegression?: boolean }): Outcome {
  const result = compareRuns(openFolder(before), openFolder(after))
  return { text: renderComparison(result), json: result, ok: !failOnRegression || result.regressions.length === 0 }
}
