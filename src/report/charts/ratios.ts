import { range, ticks } from 'd3-array'
import { scaleLog } from 'd3-scale'
import type { AmountComparison } from '../../analysis/comparison.ts'
import type { Summary } from '../../analysis/summary.ts'
import { estimateOf, labelled, marginOf } from '../../analysis/wording.ts'
import { trialsBehind } from '../sections/findings.ts'
import type { Chart } from './rows.ts'
import { drawRows, type Mark, PLOT_RANGE } from './rows.ts'

export interface RatioGroup {
  heading: string
  rows: { label: string; comparison: AmountComparison }[]
}

export function ratioChart(summary: Summary, name: string, title: string, groups: RatioGroup[]): Chart | null {
  const { margin } = summary
  const marked = groups.map(({ heading, rows }) => ({ heading, marks: rows.flatMap(markOf) }))
  const marks = marked.flatMap((group) => group.marks)
  const away = (ratios: number[]): number => Math.max(Math.log(margin), ...ratios.map((r) => Math.abs(Math.log(r))))
  const points = away(marks.map(({ point }) => point))
  // Two pairs can give an interval of several orders of magnitude, which would squash all others.
  const reach = 1.1 * Math.max(points, Math.min(away(marks.flatMap(({ thin }) => thin ?? [])), points + Math.LN2))
  return drawRows({
    name,
    title: labelled(title, summary),
    subtitle: `Thin line: 95% interval. Thick: 90%, equivalent when inside the shaded ${marginOf(margin)} margin. Grey: verdict withheld.`,
    scale: scaleLog([Math.exp(-reach), Math.exp(reach)], PLOT_RANGE),
    ticks: ticksWithin(reach).map((value) => ({ value, label: value < 0.25 ? `1/${1 / value}` : String(value) })),
    band: { span: [1 / margin, margin], line: 1 },
    groups: marked,
  })
}

/** Round ratios within exp(±reach): even steps near 1, and powers of two further out. */
function ticksWithin(reach: number): number[] {
  if (reach < Math.LN2) return ticks(Math.exp(-reach), Math.exp(reach), 6)
  const step = Math.ceil(reach / Math.LN2 / 3)
  const each = Math.floor(reach / Math.LN2 / step)
  return range(-each, each + 1).map((index) => 2 ** (index * step))
}

function markOf({ label, comparison }: RatioGroup['rows'][number]): Mark[] {
  const { ratio, low, high, low90, high90, verdict } = comparison
  if (ratio === null) return []
  return [
    {
      label,
      colour: verdict === 'withheld' ? null : 0,
      point: ratio,
      thin: low === null || high === null ? null : [low, high],
      thick: low90 === null || high90 === null ? null : [low90, high90],
      text: `${estimateOf(comparison)} ${verdict}`,
      trials: trialsBehind(comparison),
    },
  ]
}
