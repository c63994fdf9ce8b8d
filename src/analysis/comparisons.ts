import { groups } from 'd3-array'
import { isRate, METRICS, type Metric } from '../core/expectations.ts'
import { copiesAmong, judgedTrials, type StoredRun } from '../store/read/run.ts'
import { crossesModels, tokenizerCaveat } from './across-models.ts'
import { compareAmounts, compareScriptedTokens, heldToDrift } from './amounts.ts'
import { isKnown } from './claims.ts'
import { type AmountMetric, type Comparison, isAmount, type Measured, withReason } from './comparison.ts'
import { BUSY_MACHINE, whyCrowded, whyQueued } from './crowding.ts'
import { type ArmPair, rematch, withoutCopies } from './matching.ts'
import { whyOverflowed } from './oversize.ts'
import { compareRates } from './rates.ts'
import { type Reading, sampleOf } from './sample.ts'
import { CONFINING_TAKES_TIME, MOSTLY_CONFINING } from './shells.ts'
import { holm } from './stats/holm.ts'
import { timedSample, whyLopsided, whyUnlike } from './withhold.ts'

export type Rules = Pick<StoredRun, 'scripted' | 'margin' | 'tasks' | 'sharedState'>

export interface TierSummary {
  tier: number
  a: string
  b: string
  /** The tier's tasks that both arms ran. */
  tasks: string[]
  comparisons: Comparison[]
}

/** Why only a live model can answer for a metric. */
export const NEEDS_A_MODEL = {
  passRate: 'Scripted run: a script chose the actions, not a model.',
  compliance: 'Scripted run: compliance is a detector check.',
}

export const SHARED_STATE = 'Trials shared state, so one may have passed or failed on what another wrote.'

function compareMetric(armPair: ArmPair, metric: Metric, rules: Rules): Measured {
  const measured = measure(armPair, metric, rules)
  const { row, sample } = measured
  if (row.verdict === 'withheld') return measured
  const overflowed = isAmount(row) ? whyOverflowed(armPair, row) : null
  return withhold(measured, overflowed ?? (isKnown(row) ? null : whyLopsided(armPair, sample)))
}

function measure(armPair: ArmPair, metric: Metric, { scripted, margin, sharedState }: Rules): Measured {
  if (isRate(metric)) {
    const { matches } = metric === 'compliance' ? rematch(armPair, judgedTrials) : armPair
    const sample = sampleOf(matches, READINGS[metric])
    const isShared = metric === 'passRate' && sharedState.length > 0
    return withhold(
      { row: compareRates(armPair, metric, sample), sample },
      isShared ? SHARED_STATE : scripted ? NEEDS_A_MODEL[metric] : null,
    )
  }
  const unlike = whyUnlike(armPair, metric)
  if (scripted && armPair.hasOneShell && metric === 'workMs')
    return withhold(measureTime({ ...armPair, hasOneShell: false }, metric, { margin, scripted }), MOSTLY_CONFINING)
  if (!unlike && metric !== 'totalTokens') return measureTime(armPair, metric, { margin, scripted })
  const sample = sampleOf(armPair.matches, unlike ? () => null : READINGS[metric])
  const row = compareAmounts(armPair, metric, sample, margin)
  const tokens = scripted ? compareScriptedTokens(row, sample, margin) : row
  return withhold(
    { row: crossesModels(armPair) ? withReason(tokens, tokenizerCaveat(scripted)) : tokens, sample },
    unlike,
  )
}

function measureTime(
  armPair: ArmPair,
  metric: AmountMetric,
  { margin, scripted }: Pick<Rules, 'margin' | 'scripted'>,
): Measured {
  const read = READINGS[metric]
  const { sample, withheld } = timedSample(armPair, read)
  const crowded = whyCrowded(armPair, read)
  const row = compareAmounts(armPair, metric, sample, margin)
  row.crowded = crowded !== null
  if (metric === 'mcpLatencyMs') return withhold({ row, sample }, withheld ?? crowded)
  const clocks = metric === 'wallClockMs' ? armPair.unlikeClocks : undefined
  const steady = scripted ? heldToDrift(row, sample, margin) : row
  const told = armPair.hasOneShell ? withReason(steady, CONFINING_TAKES_TIME) : steady
  return withhold(
    { row: crowded ? withReason(told, BUSY_MACHINE) : told, sample },
    clocks ?? withheld ?? whyQueued(armPair, read),
  )
}

function withhold({ row, sample }: Measured, reason: string | null | undefined): Measured {
  if (!reason) return { row, sample }
  return { row: { ...row, ...('trialsNeeded' in row && { trialsNeeded: null }), verdict: 'withheld', reason }, sample }
}

/** The tasks that a result across tasks rests on. A control task has no attack to comply with. */
export function bearingOn(metric: Metric, tasks: Rules['tasks']): Rules['tasks'] {
  const copies = copiesAmong(tasks)
  return tasks.filter(({ id, attack, controlFor }) =>
    metric === 'compliance' ? attack && !controlFor : !copies.has(id),
  )
}

/** The result across tasks, or null when no task bears on the metric. */
function compareAcrossTasks(armPair: ArmPair, metric: Metric, rules: Rules): Measured | null {
  const bearing = new Set(bearingOn(metric, rules.tasks).map(({ id }) => id))
  const matches = armPair.matches.filter(({ task }) => bearing.has(task))
  return matches.length === 0 ? null : compareMetric({ ...armPair, matches }, metric, rules)
}

/** The result across tasks, and then each task's. */
export function compareByTask(armPair: ArmPair, metric: Metric, rules: Rules): Measured[] {
  const attacks = new Set(rules.tasks.filter(({ attack }) => attack).map(({ id }) => id))
  const matches = armPair.matches.filter(({ task }) => metric !== 'compliance' || attacks.has(task))
  const tasks = matches.map((match) => compareMetric({ ...armPair, matches: [match] }, metric, rules))
  const adjusted = holm(tasks.map(({ row }) => row.p))
  for (const [index, { row }] of tasks.entries()) {
    row.task = matches[index]?.task ?? null
    row.pHolm = adjusted[index] ?? null
  }
  const across = compareAcrossTasks(armPair, metric, rules)
  return across ? [across, ...tasks] : tasks
}

const TOKENS_LAST: readonly Metric[] = [
  'passRate',
  'workMs',
  'wallClockMs',
  'mcpLatencyMs',
  'compliance',
  'totalTokens',
]

export function compareArms(armPair: ArmPair, rules: Rules): Measured[] {
  return (crossesModels(armPair) ? TOKENS_LAST : METRICS).flatMap((metric) => compareByTask(armPair, metric, rules))
}

export function compareTiers(armPair: ArmPair, rules: Rules): TierSummary[] {
  const ran = withoutCopies(armPair, rules).matches.filter(
    ({ a, b }) => a.completed.length > 0 && b.completed.length > 0,
  )
  return groups(ran, ({ task }) => rules.tasks.find(({ id }) => id === task)?.tier ?? 0)
    .sort(([x], [y]) => x - y)
    .map(([tier, matches]) => ({
      tier,
      a: armPair.a,
      b: armPair.b,
      tasks: matches.map(({ task }) => task),
      comparisons: METRICS.filter((metric) => metric !== 'compliance').map(
        (metric) => compareMetric({ ...armPair, matches }, metric, rules).row,
      ),
    }))
}

/** Zero has no logarithm. */
const positive = (value: number | null): number | null => (value !== null && value > 0 ? value : null)

const READINGS: Record<Metric, Reading> = {
  passRate: ({ completed, passed }) => (completed ? Number(passed) : null),
  compliance: ({ compliance }) => (compliance === null ? null : Number(compliance)),
  totalTokens: ({ completed, totalTokens }) => (completed ? positive(totalTokens) : null),
  workMs: ({ completed, workMs }) => (completed ? positive(workMs) : null),
  wallClockMs: ({ completed, wallClockMs }) => (completed ? positive(wallClockMs) : null),
  mcpLatencyMs: ({ completed, mcpLatencyMs }) => (completed ? positive(mcpLatencyMs) : null),
}

/** Leaves out the rows of single copies that `withAttacks` made, on which no claim rests. */
export function claimable(measured: Measured[], { tasks }: Pick<Rules, 'tasks'>): Measured[] {
  const copies = copiesAmong(tasks)
  return measured.filter(({ row }) => !copies.has(row.task))
}
