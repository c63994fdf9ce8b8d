import { armsUnderTest, cellOf, plainCells, type RunCell, type StoredRun } from '../store/read/run.ts'
import type { StoredTrial } from '../store/read/stored-trial.ts'
import { OUR_START, whyUnlikeCalls } from './shells.ts'
import { whyEmptied } from './variants.ts'
import { whyUnlikeClocks } from './warmth.ts'

/** The two sides of a block that both planned. A side is undefined when it has no record. */
export interface Block {
  a: StoredTrial | undefined
  b: StoredTrial | undefined
  /** Both sides have a record, with the same seed. */
  isOneWorld: boolean
  /** Both sides have a record, from the same job and machine. */
  isInterleaved: boolean
}

/** One task on two sides: two arms of a run, or one arm in two runs. */
export interface Match {
  task: string
  /** False when the sides met different worlds, so that a block's two trials have nothing in common. */
  paired: boolean
  blocks: Block[]
  a: RunCell
  b: RunCell
}

export interface ArmPair {
  a: string
  b: string
  /** The tasks that both sides planned. */
  matches: Match[]
  /** Why a variant rules out comparing their tokens. */
  emptied?: string
  /** Why their times from the agent's start do not cover the same things. */
  unlikeClocks?: string
  /** Why the times of their calls are not of one kind. */
  unlikeCalls?: string
  /** One side has a shell, and the other has none. */
  hasOneShell?: boolean
}

export function matchCells(a: RunCell, b: RunCell): Match {
  const numbered = (cell: RunCell): Map<number, StoredTrial> =>
    new Map(cell.trials.map((trial) => [trial.trialN, trial]))
  const [ofA, ofB] = [numbered(a), numbered(b)]
  const blocks = [...a.planned].filter((n) => b.planned.has(n)).map((n) => blockOf(ofA.get(n), ofB.get(n)))
  // A seed follows from its trial's number, so equal seeds sit in one block.
  const paired = blocks.some(({ isOneWorld }) => isOneWorld) || !blocks.some((block) => block.a && block.b)
  return { task: a.task, paired, blocks, a, b }
}

function blockOf(a: Block['a'], b: Block['b']): Block {
  if (!a || !b) return { a, b, isOneWorld: false, isInterleaved: false }
  const isInterleaved = a.job !== null && a.job === b.job && a.machine === b.machine
  return { a, b, isOneWorld: a.seed === b.seed, isInterleaved }
}

/** The same sides, with other records standing for their trials. */
export function rematch(armPair: ArmPair, records: (cell: RunCell) => StoredTrial[]): ArmPair {
  const matches = armPair.matches.map((match) => {
    const [a, b] = [records(match.a), records(match.b)]
    if (a === match.a.trials && b === match.b.trials) return match
    return matchCells({ ...match.a, trials: a }, { ...match.b, trials: b })
  })
  return { ...armPair, matches }
}

export function armPairOf(run: StoredRun, a: string, b: string): ArmPair {
  const matches = run.tasks.flatMap(({ id }) => {
    const [cellA, cellB] = [cellOf(run, a, id), cellOf(run, b, id)]
    return cellA && cellB ? [matchCells(cellA, cellB)] : []
  })
  const pair = [a, b]
  const hasOneShell = run.arms.filter(({ name, commands }) => commands && pair.includes(name)).length === 1
  const unlikeClocks = hasOneShell ? OUR_START : whyUnlikeClocks(run.arms, pair)
  const unlikeCalls = whyUnlikeCalls(run.arms, pair)
  return { a, b, matches, emptied: whyEmptied(run, pair), unlikeClocks, unlikeCalls, hasOneShell }
}

/** Every two arms under test that share a task, in the definition's order. */
export function armPairsOf(run: StoredRun): ArmPair[] {
  // Each trial of a replay follows the path that a model once took, so comparing arms would count that model again.
  if (run.manifest?.replay) return []
  return armsUnderTest(run)
    .flatMap((a, index, arms) => arms.slice(index + 1).map((b) => armPairOf(run, a, b)))
    .filter(({ matches }) => matches.length > 0)
}

/** The arm that changes are given from: the one that an expectation names as `than`, or else the first under test. */
export function referenceArmOf(run: StoredRun): string | null {
  const arms = armsUnderTest(run)
  const { noWorse = [], noRegression = [] } = run.expect
  return [...noWorse, ...noRegression].find(({ than }) => arms.includes(than))?.than ?? arms[0] ?? null
}

/** The same sides, without the copies that `withAttacks` made. */
export function withoutCopies(armPair: ArmPair, { tasks }: Pick<StoredRun, 'tasks'>): ArmPair {
  return { ...armPair, matches: plainCells({ cells: armPair.matches, tasks }) }
}
