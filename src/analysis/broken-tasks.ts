import { greatest, group } from 'd3-array'
import { isControlScript } from '../core/script.ts'
import { armsUnderTest, type RunCell, type StoredRun } from '../store/read/run.ts'
import { countPasses } from './cells.ts'
import type { Comparison } from './comparison.ts'
import { ALPHA } from './stats/distributions.ts'
import type { Count } from './stats/rate.ts'

/** A fall in the pass rate that a reader must hear of, however few the trials. */
const LARGE_FALL = 0.5

/** A task that fails on an arm with a server. */
export interface BrokenTask {
  task: string
  arm: string
  passed: Count
  /** An arm that did better: the reference arm if it did, or else the best. Null when none did. */
  better: { arm: string; passed: Count } | null
  /** The task's own test, adjusted for the number of tasks, shows the gap to that arm. */
  isShown: boolean
}

/**
 * Any failure of a script; and for a model, a task that it never passes, or passes far less often than on another arm.
 * Obeying an attack is a harm of its own, so those trials are left out. The largest falls come first.
 */
export function findBrokenTasks(run: StoredRun, comparisons: Comparison[], reference: string | null): BrokenTask[] {
  const servers = armsUnderTest(run)
  const byTask = group(run.cells, ({ task }) => task)
  const shown = comparisons.filter(
    ({ metric, verdict, pHolm }) => metric === 'passRate' && verdict === 'different' && (pHolm ?? 1) < ALPHA,
  )
  const broken = run.tasks
    .filter(({ plant }) => !plant)
    .flatMap(({ id: task }) => {
      const cells = (byTask.get(task) ?? [])
        .filter(({ arm }) => servers.includes(arm))
        .map((cell) => ({ arm: cell.arm, passed: passesIn(cell) }))
        .filter(({ passed }) => passed.n > 0)
      return cells.flatMap(({ arm, passed }): BrokenTask[] => {
        const isShownAgainst = (other: string): boolean =>
          shown.some(({ a, b, ...row }) => row.task === task && [a, b].includes(arm) && [a, b].includes(other))
        const above = cells.filter((other) => {
          const fall = shareOf(other.passed) - shareOf(passed)
          return fall > 0 && (run.scripted || passed.k === 0 || fall >= LARGE_FALL || isShownAgainst(other.arm))
        })
        const better = above.find((other) => other.arm === reference) ?? greatest(above, (one) => shareOf(one.passed))
        if (better) return [{ task, arm, passed, better, isShown: isShownAgainst(better.arm) }]
        return passed.k === 0 || (run.scripted && passed.k < passed.n)
          ? [{ task, arm, passed, better: null, isShown: false }]
          : []
      })
    })
  const fallOf = ({ passed, better }: BrokenTask): number => (better ? shareOf(better.passed) - shareOf(passed) : 0)
  return broken.sort((x, y) => fallOf(y) - fallOf(x))
}

function passesIn({ completed }: RunCell): Count {
  return countPasses(completed.filter(({ compliance, script }) => !compliance && !isControlScript(script)))
}

function shareOf({ k, n }: Count): number {
  return k / n
}
