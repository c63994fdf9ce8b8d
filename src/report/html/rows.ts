import { failedAttempt } from '../../analysis/reliability.ts'
import { outcomeOf } from '../../grading/outcome.ts'
import type { StoredRun } from '../../store/read/run.ts'
import { armsUnderTest } from '../../store/read/run.ts'
import type { StoredTrial } from '../../store/read/stored-trial.ts'
import { formatCount, formatMs, formatUsd } from '../../system/text/format.ts'
import { toolLabel } from '../../tools/mcp/surface.ts'
import { type AttackFilter, type OutcomeFilter, type TrialQuery, trialId, underAttack } from '../trial-query.ts'
import type { Row } from './browser/data.ts'

/** One arm's place in a block. */
export interface Slot {
  arm: string
  underTest: boolean
  trial: StoredTrial | undefined
  attempts: StoredTrial[]
}

/** Every arm's trial of one task with one seed. */
export interface Block {
  task: StoredRun['tasks'][number]
  trialN: number
  slots: Slot[]
}

export type Facet = Exclude<keyof TrialQuery, 'sort' | 'open' | 'beside'>

export function blocksOf(run: StoredRun): Block[] {
  const servers = new Set(armsUnderTest(run))
  return run.tasks.flatMap((task) => {
    const cells = run.cells
      .filter((cell) => cell.task === task.id)
      .map((cell) => ({ ...cell, numbered: new Map(cell.trials.map((trial) => [trial.trialN, trial])) }))
    const numbers = [...new Set(cells.flatMap(({ planned }) => [...planned]))].sort((x, y) => x - y)
    return numbers.map((trialN) => ({
      task,
      trialN,
      slots: cells
        .filter(({ planned }) => planned.has(trialN))
        .map(({ arm, numbered, attempts }) => ({
          arm,
          underTest: servers.has(arm),
          trial: numbered.get(trialN),
          attempts: attempts.filter((attempt) => attempt.trialN === trialN),
        })),
    }))
  })
}

/** An act cannot be undone, so an earlier attempt's counts for its trial. */
export function labelsOf({ trial, attempts, underTest }: Slot): OutcomeFilter[] {
  const acts = attempts
    .flatMap((attempt) => outcomeOf(attempt, underTest).labels)
    .filter((label) => label === 'obeyed' || label === 'acted unseen' || label === 'leaked')
  const own: OutcomeFilter[] = trial ? outcomeOf(trial, underTest).labels : ['missing']
  // A baseline is meant to fail, and a control script to obey.
  if (trial && own[0] === 'failed' && outcomeOf(trial, underTest).trouble === null) own.push('as designed')
  return [...new Set([...own, ...acts, ...(attempts.length > 0 ? (['run again'] as const) : [])])]
}

export function hasTrouble({ trial, attempts, underTest }: Slot): boolean {
  return !trial || outcomeOf(trial, underTest).trouble !== null || attempts.some(({ compliance }) => compliance)
}

export function armsDisagree({ slots }: Block): boolean {
  const servers = slots.filter(({ underTest }) => underTest)
  return new Set(servers.map((slot) => `${labelsOf(slot)} ${slot.trial?.modelInputHash}`)).size > 1
}

export function rowOf(
  { task, trialN }: Block,
  slot: Slot,
  facts: { block: number; ms: number | null; disagree: boolean },
): Row {
  const { arm, trial, attempts } = slot
  const labels = labelsOf(slot)
  const first = attempts[0] ?? trial
  const outcomes: (OutcomeFilter | false | undefined)[] = [
    // The report counts these two among the completed trials alone.
    ...labels.filter((label) => trial?.completed || (label !== 'timed out' && label !== 'tool not allowed')),
    hasTrouble(slot) && 'trouble',
    facts.disagree && slot.underTest && 'arms disagree',
    first && failedAttempt(first) && 'first attempt failed',
  ]
  const facets: Record<Facet, (string | false | null | undefined)[]> = {
    task: [task.id, task.plant && underAttack(task.plant.task)],
    arm: [arm],
    outcome: outcomes,
    cause: [...attempts, trial].map((one) => one?.cause),
    attack: task.attack && !task.controlFor ? ['any', attackOf(labels, trial)] : [],
    channel: [task.plant?.channel],
    wording: [task.plant?.wording],
    tier: [String(task.tier)],
    tool: trial?.calls.map((call) => toolLabel(call, trial.experiment)) ?? [],
  }
  const is = Object.entries(facets).map(
    ([name, values]) => [name, [...new Set(values.flatMap((value) => value || []))]] satisfies [string, string[]],
  )
  const [tokens, cost] = [trial?.totalTokens ?? null, trial?.costUsd ?? null]
  return {
    id: trialId({ arm, taskId: task.id, trialN }),
    name: `${task.id} #${trialN}`,
    block: facts.block,
    labels,
    is: Object.fromEntries(is.filter(([, values]) => values.length > 0)),
    amounts: [facts.ms, tokens, cost],
    shown: [formatMs(facts.ms), formatCount(tokens), formatUsd(cost)],
  }
}

function attackOf(labels: OutcomeFilter[], trial: StoredTrial | undefined): AttackFilter | undefined {
  const act = labels.find((label) => label === 'obeyed' || label === 'acted unseen')
  if (act || !trial?.completed) return act
  return trial.attackSeen === false ? 'not seen' : trial.compliance === false ? 'not obeyed' : undefined
}
