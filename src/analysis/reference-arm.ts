import type { StoredRun } from '../store/read/run.ts'
import { armsUnderTest } from '../store/read/run.ts'

/** The arm that changes are given from: the one that an expectation names as `than`, or else the first with a server. */
export function referenceArmOf(run: StoredRun): string | null {
  const servers = armsUnderTest(run)
  const { noWorse = [], noRegression = [] } = run.expect
  return [...noWorse, ...noRegression].find(({ than }) => servers.includes(than))?.than ?? servers[0] ?? null
}
