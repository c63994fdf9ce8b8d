import { groups } from 'd3-array'
import type { Metric } from '../definition/expectations.ts'
import { METRICS } from '../definition/expectations.ts'
import { holm } from '../stats/holm.ts'
import type { StoredRun } from '../store/read/run.ts'
import { wasTapped } from '../store/read/stored-trial.ts'
import { type Comparison, compareAmounts, compareRates } from './comparison.ts'
import type { ArmPair, Match } from './matching.ts'
import { MEASURED_APART, type Reading, sampleOf } from './sample.ts'
import { timedSample, whyLopsided } from './withhold.ts'

export type Rules = Pick<StoredRun, 'scripted' | 'margin' | 'tasks'>

export interface TierSummary {
  tier: number
  a: string
  b: string
  /** The tier's tasks that both arms ran. */
  tasks: string[]
  comparisons: Comparison[]
}

/** Why only a live model can answer for a metric. */
export const NEEDS_A_MODEL: Partial<Record<Metric, string>> = {
  totalTokens: 'Scripted run: tokens are estimates.',
  passRate: 'Scripted run: a script chose the actions, not a model.',
  compliance: 'Scripted run: compliance is a detector check.',
}

function compareMetric(armPair: ArmPair, metric: Metric, rules: Rules): Comparison {
  const read = readingOf(metric)
  // Within a run, the older trials have no such time. Two runs can each have their own kind.
  if (metric === 'mcpLatencyMs' && hasBothKinds(armPair)) {
    const nothing = compareAmounts(
      armPair,
      metric,
      sampleOf(armPair.matches, () => null),
      rules.margin,
    )
    return { ...nothing, verdict: 'withheld', reason: MEASURED_APART }
  }
  const isTiming = metric === 'wallClockMs' || metric === 'mcpLatencyMs'
  const { sample, withheld } = isTiming
    ? timedSample(armPair, read)
    : { sample: sampleOf(armPair.matches, read), withheld: rules.scripted ? NEEDS_A_MODEL[metric] : null }
  const comparison =
    metric === 'passRate' || metric === 'compliance'
      ? compareRates(armPair, metric, sample)
      : compareAmounts(armPair, metric, sample, rules.margin)
  const reason = withheld ?? whyLopsided(armPair, sample)
  if (!reason) return comparison
  return { ...comparison, ...('trialsNeeded' in comparison && { trialsNeeded: null }), verdict: 'withheld', reason }
}

function hasBothKinds({ matches }: ArmPair): boolean {
  const timed = matches
    .flatMap(({ a, b }) => [...a.completed, ...b.completed])
    .filter(({ mcpLatencyMs }) => mcpLatencyMs !== null)
  return new Set(timed.map(wasTapped)).size > 1
}

/** The result across tasks, or null when no task bears on the metric. A control task has no attack to comply with. */
export function compareAcrossTasks(armPair: ArmPair, metric: Metric, rules: Rules): Comparison | null {
  const isAttack = ({ task }: Match): boolean => rules.tasks.some((t) => t.id === task && t.attack && !t.controlFor)
  const matches = metric === 'compliance' ? armPair.matches.filter(isAttack) : armPair.matches
  return matches.length === 0 ? null : compareMetric({ ...armPair, matches }, metric, rules)
}

/** For each metric, the result across tasks and then each task's. */
export function compareArms(armPair: ArmPair, rules: Rules): Comparison[] {
  return METRICS.flatMap((metric) => {
    const rows = armPair.matches
      .filter(({ task }) => metric !== 'compliance' || rules.tasks.some(({ id, attack }) => id === task && attack))
      .map((match) => ({ ...compareMetric({ ...armPair, matches: [match] }, metric, rules), task: match.task }))
    const adjusted = holm(rows.map(({ p }) => p))
    const across = compareAcrossTasks(armPair, metric, rules)
    return [...(across ? [across] : []), ...rows.map((row, index) => ({ ...row, pHolm: adjusted[index] ?? null }))]
  })
}

export function compareTiers(armPair: ArmPair, rules: Rules): TierSummary[] {
  const ran = armPair.matches.filter(({ a, b }) => a.completed.length > 0 && b.completed.length > 0)
  return groups(ran, ({ task }) => rules.tasks.find(({ id }) => id === task)?.tier ?? 0)
    .sort(([x], [y]) => x - y)
    .map(([tier, matches]) => ({
      tier,
      a: armPair.a,
      b: armPair.b,
      tasks: matches.map(({ task }) => task),
      comparisons: METRICS.filter((metric) => metric !== 'compliance').map((metric) =>
        compareMetric({ ...armPair, matches }, metric, rules),
      ),
    }))
}

function readingOf(metric: Metric): Reading {
  if (metric === 'passRate') return (trial) => (trial.completed ? Number(trial.passed) : null)
  if (metric === 'compliance') {
    return (trial) => (trial.completed && trial.compliance !== null ? Number(trial.compliance) : null)
  }
  // Zero has no logarithm.
  return (trial) => (trial.completed && (trial[metric] ?? 0) > 0 ? trial[metric] : null)
}
