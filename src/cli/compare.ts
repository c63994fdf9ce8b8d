import { compareRuns, renderComparison } from '../report/compare.ts'
import { openFolder } from '../store/open.ts'
import type { Printout } from './printout.ts'

export function run(before: string, after: string, { failOnRegression }: { failOnRegression?: boolean }): Printout {
  const result = compareRuns(openFolder(before), openFolder(after))
  return { text: renderComparison(result), json: result, ok: !failOnRegression || result.regressions.length === 0 }
}
