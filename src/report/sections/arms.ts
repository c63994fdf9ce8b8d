import type { ArmSummary } from '../../analysis/arms.ts'
import type { Cell } from '../../analysis/cells.ts'
import { BUSY_MACHINE } from '../../analysis/crowding.ts'
import type { ArmReliability } from '../../analysis/reliability.ts'
import type { Summary } from '../../analysis/summary.ts'
import { metricLabel, mishapsOf, sentences } from '../../analysis/wording.ts'
import { formatCount, formatMs, formatPercent, formatRate, formatUsd, UNKNOWN } from '../../system/text/format.ts'
import { rateChart } from '../charts/rates.ts'
import { describeCopies, describeCoverage } from '../coverage.ts'
import type { Column } from '../document.ts'
import { chartPart, figures, heading, ifAny, note, type Part, type Section, table, words } from '../document.ts'
import { describeSpent, describeUnpriced, describeWaits } from '../spending.ts'
import { firstAttemptsOf, type TrialQuery } from '../trial-query.ts'

function describeMeans(arms: ArmSummary[]): string {
  return sentences(
    'Amounts are means per trial. They cover only the tasks that every arm under test measured, and each task weighs the same.',
    arms.some(({ underTest }) => !underTest) && 'A baseline is averaged over its own tasks.',
  )
}

/** A link to an arm's trials. */
export const armTrials =
  (sort?: TrialQuery['sort']) =>
  ({ name }: ArmSummary): TrialQuery => ({ arm: name, sort })

export function armSection(summary: Summary): Section {
  const { arms, cells, scripted, reliability } = summary
  const label = (metric: Parameters<typeof metricLabel>[0]): string => metricLabel(metric, scripted)
  const count = (title: string, read: (arm: ArmSummary) => number, query: TrialQuery) =>
    figures<ArmSummary>(
      title,
      (arm) => ifAny(read(arm)),
      ({ name }) => ({ arm: name, ...query }),
    )
  const inCell =
    (query: TrialQuery) =>
    ({ task, arm }: Cell): TrialQuery => ({ task, arm, ...query })
  const baselines = arms.filter(({ underTest }) => !underTest).map(({ name }) => name)
  const time = timeMetricOf(arms)
  const isReliable = reliability.arms.every(
    (arm) => arm.firstAttemptFailures.k + arm.transportFailures + arm.retries === 0,
  )
  const parts = [
    ...table(arms, [
      words('Arm', ({ name, hasServer, commands }) =>
        hasServer ? name : `${name} (${commands ? 'shell' : 'no server'})`,
      ),
      figures(label('passRate'), ({ passRate }) => formatRate(passRate), armTrials()),
      count('Errors', ({ errors }) => errors, { outcome: 'error' }),
      count('Missing', ({ missing }) => missing, { outcome: 'missing' }),
      count('Tried a tool not allowed', ({ offSurface }) => offSurface, { outcome: 'tool not allowed' }),
      count('Timed out', ({ timedOut }) => timedOut, { outcome: 'timed out' }),
      count('Server failed', ({ causes }) => causes.server, { cause: 'server' }),
      count('Cut short by the agent', ({ causes }) => causes.agent, { cause: 'agent' }),
      figures('Billed', ({ means }) => formatUsd(means.costUsd), armTrials('cost')),
      figures(label('totalTokens'), ({ means }) => formatCount(means.totalTokens), armTrials('tokens')),
      figures('Turns', ({ means }) => formatTurns(means.turns), armTrials()),
      figures('Peak context', ({ means }) => formatCount(means.contextPeak), armTrials('tokens')),
      ...timeColumns(arms, { work: label('workMs'), startup: 'Start-up', whole: label('wallClockMs') }),
      figures('Provider waits, in all', ({ providerWait }) =>
        providerWait.trials > 0 ? formatMs(providerWait.totalMs) : '',
      ),
      figures(label('mcpLatencyMs'), ({ means }) => formatMs(means.mcpLatencyMs), armTrials('time')),
    ]),
    note(
      sentences(
        'Counts cover all the tasks that the arm ran.',
        describeCopies(summary),
        time === 'workMs' && 'Time is counted from when the agent is ready, and start-up is the time until then.',
        describeMeans(arms),
        describeCoverage(summary),
        arms.some(({ means }) => means.contextPeak !== null) &&
          'Peak context is the largest input that the model read for one reply.',
        arms.some(({ causes }) => causes.server > 0) &&
          'A trial whose server failed counts as a failure, and is left out of the means.',
        arms.some(({ timedOut }) => timedOut > 0) &&
          'A trial that timed out also counts as cut short, or as a server failure. It is left out of the mean tokens and time.',
        describeWaits(arms),
        summary.comparisons.some((row) => 'crowded' in row && row.crowded) && BUSY_MACHINE,
      ),
    ),
    ...(scripted ? chartPart(rateChart(summary)) : []),
    ...(isReliable ? [] : reliabilityParts(reliability.arms)),
    heading('Each task on each arm'),
    ...table(
      cells,
      [
        words('Task', ({ task }) => task),
        words('Arm', ({ arm }) => arm),
        figures(label('passRate'), ({ passRate }) => formatRate(passRate), inCell({})),
        figures('pass@k / pass^k', ({ passK }) =>
          passK && !scripted
            ? `${formatPercent(passK.passAtK)} / ${formatPercent(passK.passPowerK)} (k=${passK.k})`
            : '',
        ),
        figures('Billed', ({ meanCostUsd }) => formatUsd(meanCostUsd), inCell({ sort: 'cost' })),
        figures(label('totalTokens'), ({ totalTokens }) => formatCount(totalTokens.mean), inCell({ sort: 'tokens' })),
        figures(label(time), (cell) => formatMs(cell[time].mean), inCell({ sort: 'time' })),
        figures('Median MCP call', ({ mcpLatencyMs }) => formatMs(mcpLatencyMs.median), inCell({ sort: 'time' })),
        words('Trouble', mishapsOf, inCell({})),
      ],
      (cell) => (cell.passRate.k < cell.passRate.n && !baselines.includes(cell.arm)) || mishapsOf(cell) !== '',
    ),
    note(
      sentences(
        !scripted &&
          'pass@k is the chance that one of k tries passes, and pass^k that all do. Both are calculated, not observed.',
        'Cost, tokens and time are means per trial.',
      ),
    ),
  ]
  return { title: scripted ? 'Arms (scripted)' : 'Arms', parts }
}

/** Not every record says when its agent was ready. */
function timeMetricOf(arms: ArmSummary[]): 'workMs' | 'wallClockMs' {
  return arms.some(({ means }) => means.workMs === null && means.wallClockMs !== null) ? 'wallClockMs' : 'workMs'
}

export function timeColumns(
  arms: ArmSummary[],
  titles: Record<'work' | 'startup' | 'whole', string>,
): Column<ArmSummary>[] {
  const column = (title: string, field: keyof ArmSummary['means']): Column<ArmSummary> =>
    figures(title, ({ means }) => formatMs(means[field]), armTrials('time'))
  return timeMetricOf(arms) === 'workMs'
    ? [column(titles.work, 'workMs'), column(titles.startup, 'startupMs')]
    : [column(titles.whole, 'wallClockMs')]
}

export function formatTurns(mean: number | null): string {
  return mean === null ? UNKNOWN : mean.toFixed(1)
}

function reliabilityParts(arms: ArmReliability[]): Part[] {
  return [
    heading('Reliability'),
    ...table(arms, [
      words('Arm', ({ arm }) => arm),
      figures('Failed first attempts', ({ firstAttemptFailures }) => formatRate(firstAttemptFailures), firstAttemptsOf),
      figures('Of those, errors', ({ firstAttemptErrors }) => ifAny(firstAttemptErrors), firstAttemptsOf),
      figures('Failures in transit', ({ transportFailures }) => ifAny(transportFailures), firstAttemptsOf),
      figures(
        'Attempts run again',
        ({ retries }) => ifAny(retries),
        ({ arm }) => ({ arm, outcome: 'run again' }),
      ),
    ]),
    note(
      'A first attempt fails when it ends in error, when its server fails, or when a call or connection fails in transit.',
    ),
  ]
}

export function tokenSection({ arms, scripted, judging }: Summary): Section {
  const parts = [
    ...table(arms, [
      words('Arm', ({ name }) => name),
      figures('Input', ({ means }) => formatCount(means.inputTokens)),
      figures('Output', ({ means }) => formatCount(means.outputTokens)),
      figures('Cache read', ({ means }) => (scripted ? '' : formatCount(means.cachedInputTokens))),
      figures('Cache write', ({ means }) => (scripted ? '' : formatCount(means.cacheCreationInputTokens))),
      figures(
        scripted ? 'Total (estimate)' : 'Total',
        ({ means }) => formatCount(means.totalTokens),
        armTrials('tokens'),
      ),
      figures('Billed per trial', ({ means }) => formatUsd(means.costUsd), armTrials('cost')),
      figures('With no cache', ({ means }) => (means.uncachedCostUsd === null ? '' : formatUsd(means.uncachedCostUsd))),
      figures('Spent in all', ({ spentUsd }) => (scripted ? '' : formatUsd(spentUsd))),
      words('Trouble', mishapsOf),
    ]),
    note(
      sentences(
        describeMeans(arms),
        scripted ? 'No model ran, so there is no cost.' : describeSpent({ arms, judging }) || 'No cost is known.',
        arms.some(({ means }) => means.uncachedCostUsd !== null) &&
          'The billed cost depends on which arm warmed the prompt cache, so compare arms by the cost with no cache.',
        describeUnpriced(arms),
      ),
    ),
  ]
  return { title: scripted ? 'Tokens (scripted: estimates)' : 'Tokens and cost', parts }
}
