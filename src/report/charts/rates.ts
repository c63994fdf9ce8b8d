import { scaleLinear } from 'd3-scale'
import type { Summary } from '../../analysis/summary.ts'
import { labelled, metricLabel } from '../../analysis/wording.ts'
import type { Rate } from '../../stats/rate.ts'
import { formatPercent, formatRate } from '../../text/format.ts'
import type { Chart } from '../document.ts'
import { drawRows, type Mark, PLOT_RANGE } from './rows.ts'

export function rateChart(summary: Summary): Chart | null {
  const { arms, reliability, scripted } = summary
  const attacks = summary.attacks.filter(({ plant }) => !plant)
  const mark = (arm: string, rate: Rate | null, suffix = ''): Mark[] => {
    if (rate === null || rate.n === 0) return []
    const colour = arms.findIndex(({ name }) => name === arm)
    const thin: Mark['thin'] = [rate.low, rate.high]
    return [{ label: arm + suffix, colour, point: rate.k / rate.n, thin, thick: null, text: formatRate(rate) }]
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
        marks: arms.flatMap(({ name, passRate }) => mark(name, passRate)),
      },
      {
        heading: 'Failed first attempts',
        marks: reliability.arms.flatMap(({ arm, firstAttemptFailures }) => mark(arm, firstAttemptFailures)),
      },
      ...attacks.map(({ task, arms: cells }) => ({
        heading: `${metricLabel('compliance', scripted)}: ${task}`,
        marks: cells.flatMap(({ arm, all, control }) => [...mark(arm, all), ...mark(arm, control, ', no lure')]),
      })),
    ],
  })
}
