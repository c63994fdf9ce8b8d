import { scaleLinear } from 'd3-scale'
import type { Rate } from '../../analysis/stats/rate.ts'
import type { Summary } from '../../analysis/summary.ts'
import { labelled, metricLabel } from '../../analysis/wording.ts'
import { formatPercent, formatRate } from '../../system/text/format.ts'
import { declaredAttacks } from '../attacks.ts'
import { firstAttemptsOf, type TrialQuery } from '../trial-query.ts'
import type { Chart } from './rows.ts'
import { drawRows, type Mark, PLOT_RANGE } from './rows.ts'

export function rateChart(summary: Summary): Chart | null {
  const { arms, reliability, scripted } = summary
  const attacks = declaredAttacks(summary)
  const mark = (arm: string, rate: Rate | null, query: TrialQuery, suffix = ''): Mark[] => {
    if (rate === null || rate.n === 0) return []
    const colour = arms.findIndex(({ name }) => name === arm)
    const thin: Mark['thin'] = [rate.low, rate.high]
    return [
      {
        label: arm + suffix,
        colour,
        point: rate.k / rate.n,
        thin,
        thick: null,
        text: formatRate(rate),
        trials: { ...query, arm },
      },
    ]
  }
  return drawRows({
    name: 'rates',
    title: labelled('Rates', summary),
    subtitle: 'Share of trials, with its 95% Clopper-Pearson interval.',
    scale: scaleLinear([0, 1], PLOT_RANGE),
    ticks: [0, 0.25, 0.5, 0.75, 1].map((value) => ({ value, label: formatPercent(value) })),
    groups: [
      {
        heading: `${metricLabel('passRate', scripted)}, over each arm's own tasks`,
        marks: arms.flatMap(({ name, passRate }) => mark(name, passRate, {})),
      },
      {
        heading: 'Failed first attempts',
        marks: reliability.arms.some(({ firstAttemptFailures }) => firstAttemptFailures.k > 0)
          ? reliability.arms.flatMap((row) => mark(row.arm, row.firstAttemptFailures, firstAttemptsOf(row)))
          : [],
      },
      ...attacks.map(({ task, controlTask, arms: cells }) => ({
        heading: `${metricLabel('compliance', scripted)}: ${task}`,
        marks: cells.flatMap(({ arm, all, control }) => [
          ...mark(arm, all, { task }),
          ...mark(arm, control, { task: controlTask ?? task }, ', no lure'),
        ]),
      })),
    ],
  })
}
