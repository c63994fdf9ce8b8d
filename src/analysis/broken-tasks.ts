import { greatest, groups } from 'd3-array'
import { isControlScript } from '../core/script.ts'
import { armsUnderTest, plainCells, type RunCell, type StoredRun } from '../store/read/run.ts'
import { countPasses } from './cells.ts'
import { isShown } from './claims.ts'
import type { Comparison } from './comparison.ts'
import type { Count } from './stats/rate.ts'

interface Passes {
  arm: string
  passed: Count
}

/** A task that fails on an arm under test. */
export interface BrokenTask extends Passes {
  task: string
  /** An arm that did better: the reference arm if it did, or else the best. Null when none did. */
  better: Passes | null
  /** A test shows the gap to that arm, adjusted for all that the first screen claims. */
  isShown: boolean
}

/** A task that a model is shown to pass more often on an arm than on the reference arm. */
export interface ImprovedTask extends Passes {
  task: string
  reference: Passes
}

/**
 * Any failure of a script. For a model: a task that it is shown to pass less often than on the reference arm, or that it
 * passed on no arm. Obeying an attack is a harm of its own, so those trials are left out. The largest falls come first.
 */
export function findBrokenTasks(run: StoredRun, comparisons: Comparison[], reference: string | null): BrokenTask[] {
  const isApart = shownApart(comparisons)
  const broken = passesByTask(run).flatMap(([task, cells]) =>
    cells.flatMap(({ arm, passed }): BrokenTask[] => {
      const ofReference = cells.filter((other) => other.arm === reference)
      const rivals = run.scripted || ofReference.length === 0 ? cells : ofReference
      const above = rivals.filter(
        (other) => shareOf(other.passed) > shareOf(passed) && (run.scripted || isApart(task, arm, other.arm)),
      )
      const better = above.find((other) => other.arm === reference) ?? greatest(above, (one) => shareOf(one.passed))
      if (better) return [{ task, arm, passed, better, isShown: !run.scripted }]
      const isFailing = run.scripted ? passed.k < passed.n : cells.every((one) => one.passed.k === 0)
      return isFailing ? [{ task, arm, passed, better: null, isShown: false }] : []
    }),
  )
  const fallOf = ({ passed, better }: BrokenTask): number => (better ? shareOf(better.passed) - shareOf(passed) : 0)
  return broken.sort((x, y) => fallOf(y) - fallOf(x))
}

export function findImprovedTasks(run: StoredRun, comparisons: Comparison[], name: string | null): ImprovedTask[] {
  const isApart = shownApart(comparisons)
  return passesByTask(run).flatMap(([task, cells]) => {
    const reference = cells.find(({ arm }) => arm === name)
    if (!reference) return []
    return cells
      .filter(({ arm, passed }) => shareOf(passed) > shareOf(reference.passed) && isApart(task, arm, reference.arm))
      .map((cell) => ({ task, ...cell, reference }))
  })
}

function shownApart(comparisons: Comparison[]): (task: string, ...arms: string[]) => boolean {
  const shown = comparisons.filter((row) => row.metric === 'passRate' && isShown(row))
  return (task, ...arms) => shown.some((row) => row.task === task && arms.includes(row.a) && arms.includes(row.b))
}

function passesByTask(run: StoredRun): [task: string, cells: Passes[]][] {
  const servers = armsUnderTest(run)
  return groups(plainCells(run), ({ task }) => task).map(([task, cells]) => [
    task,
    cells
      .filter(({ arm }) => servers.includes(arm))
      .map((cell) => ({ arm: cell.arm, passed: passesIn(cell) }))
      .filter(({ passed }) => passed.n > 0),
  ])
}

function passesIn({ completed }: RunCell): Count {
  return countPasses(completed.filter(({ compliance, script }) => !compliance && !isControlScript(script)))
}

function shareOf({ k, n }: Count): number {
  return k / n
}
