import { sum } from 'd3-array'
import { BUSY_MACHINE } from '../../analysis/crowding.ts'
import type { Summary } from '../../analysis/summary.ts'
import { metricLabel, mishapsOf, sentences } from '../../analysis/wording.ts'
import { formatCount, formatMs, formatPercent, formatRate, formatUsd, plural } from '../../text/format.ts'
import { rateChart } from '../charts/rates.ts'
import { chartPart, figures, heading, note, type Section, table, words } from '../document.ts'
import { describeUnpriced, describeWaits } from '../spending.ts'

const SHARED_TASKS =
  'Means are for one trial, over the tasks that all server arms ran, each weighing the same. A baseline has its own tasks.'

export function armSection(summary: Summary): Section {
  const { arms, cells, scripted, reliability } = summary
  const label = (metric: Parameters<typeof metricLabel>[0]): string => metricLabel(metric, scripted)
  const ifAny = (count: number): string => (count === 0 ? '' : formatCount(count))
  const parts = [
    ...table(arms, [
      words('Arm', ({ name, hasServer }) => (hasServer ? name : `${name} (no server)`)),
      figures(label('passRate'), ({ passRate }) => formatRate(passRate)),
      figures('Errors', ({ errors }) => formatCount(errors)),
      figures('Missing', ({ missing }) => formatCount(missing)),
      figures('Off-surface', ({ offSurface }) => formatCount(offSurface)),
      figures('Timed out', ({ timedOut }) => formatCount(timedOut)),
      figures('Server failed', ({ causes }) => ifAny(causes.server)),
      figures('Cut short by the agent', ({ causes }) => ifAny(causes.agent)),
      figures(label('totalTokens'), ({ means }) => formatCount(means.totalTokens)),
      figures(label('wallClockMs'), ({ means }) => formatMs(means.wallClockMs)),
      figures('Provider waits, in all', ({ providerWait }) =>
        providerWait.trials > 0 ? formatMs(providerWait.totalMs) : '',
      ),
      figures(label('mcpLatencyMs'), ({ means }) => formatMs(means.mcpLatencyMs)),
    ]),
    note(
      sentences(
        'Counts cover each arm’s own tasks.',
        SHARED_TASKS,
        arms.some(({ causes }) => causes.server > 0) &&
          'A trial whose server failed counts as a failure, and enters no mean.',
        describeWaits(arms),
        summary.comparisons.some((row) => 'crowded' in row && row.crowded) && BUSY_MACHINE,
      ),
    ),
    ...chartPart(rateChart(summary)),
    heading('Reliability'),
    ...table(reliability.arms, [
      words('Arm', ({ arm }) => arm),
      figures('Failed first attempts', ({ firstAttemptFailures }) => formatRate(firstAttemptFailures)),
      figures('Of those, errors', ({ firstAttemptErrors }) => formatCount(firstAttemptErrors)),
      figures('Failures in transit', ({ transportFailures }) => formatCount(transportFailures)),
      figures('Attempts run again', ({ retries }) => formatCount(retries)),
    ]),
    note(
      'A first attempt fails when it ends in error, when its server fails, or when a call or connection fails in transit.',
    ),
    heading('Cells'),
    ...table(cells, [
      words('Task', ({ task }) => task),
      words('Arm', ({ arm }) => arm),
      figures(label('passRate'), ({ passRate }) => formatRate(passRate)),
      figures('pass@k / pass^k', ({ passK }) =>
        passK ? `${formatPercent(passK.passAtK)} / ${formatPercent(passK.passPowerK)} (k=${passK.k})` : '',
      ),
      figures(label('totalTokens'), ({ totalTokens }) => formatCount(totalTokens.mean)),
      figures(label('wallClockMs'), ({ wallClockMs }) => formatMs(wallClockMs.mean)),
      figures('Median MCP call', ({ mcpLatencyMs }) => formatMs(mcpLatencyMs.median)),
      words('Trouble', mishapsOf),
    ]),
    note(
      'pass@k is the chance that one of k tries passes, and pass^k that all do. Amounts are means, unless named a median.',
    ),
  ]
  return { title: scripted ? 'Arms (scripted)' : 'Arms', parts }
}

export function tokenSection({ arms, scripted }: Summary): Section {
  const unknown = sum(arms, ({ unknownCosts }) => unknownCosts)
  const known = arms.some(({ spentUsd }) => spentUsd !== null)
  const spent = sentences(
    known && `The run spent ${formatUsd(sum(arms, ({ spentUsd }) => spentUsd))}, with errors and earlier attempts.`,
    unknown > 0 && `That leaves out ${plural(unknown, 'attempt')} of unknown cost.`,
  )
  const parts = [
    ...table(arms, [
      words('Arm', ({ name }) => name),
      figures('Input', ({ means }) => formatCount(means.inputTokens)),
      figures('Output', ({ means }) => formatCount(means.outputTokens)),
      figures('Cache read', ({ means }) => formatCount(means.cachedInputTokens)),
      figures('Cache write', ({ means }) => formatCount(means.cacheCreationInputTokens)),
      figures(scripted ? 'Total (estimate)' : 'Total', ({ means }) => formatCount(means.totalTokens)),
      figures('Billed a trial', ({ means }) => (scripted ? '' : formatUsd(means.costUsd))),
      figures('With no cache', ({ means }) => (means.uncachedCostUsd === null ? '' : formatUsd(means.uncachedCostUsd))),
      figures('Spent in all', ({ spentUsd }) => (scripted ? '' : formatUsd(spentUsd))),
      words('Trouble', mishapsOf),
    ]),
    note(
      sentences(
        SHARED_TASKS,
        scripted ? 'No model ran, so there is no cost.' : known ? spent : 'No cost is known.',
        arms.some(({ means }) => means.uncachedCostUsd !== null) &&
          'The billed cost depends on which arm warmed the prompt cache, so compare arms by the cost with no cache.',
        describeUnpriced(arms),
      ),
    ),
  ]
  return { title: scripted ? 'Tokens (scripted: estimates)' : 'Tokens and cost', parts }
}
