import { scaleLinear, scaleLog } from 'd3-scale'
import type { ArmSummary } from '../../analysis/arms.ts'
import type { Summary } from '../../analysis/summary.ts'
import { labelled } from '../../analysis/wording.ts'
import type { Description } from '../../system/describe.ts'
import { formatCount, formatMs } from '../../system/text/format.ts'
import type { Chart } from './rows.ts'
import { drawRows, type Mark, PLOT_RANGE } from './rows.ts'

export function latencyChart(summary: Summary): Chart | null {
  const group = (heading: string, kind: keyof ArmSummary['latency']) => ({
    heading,
    marks: summary.arms.flatMap((arm, index) => markOf(arm.name, index, arm.latency[kind])),
  })
  const groups = [group('MCP calls', 'mcpCallsMs'), group('All calls', 'allCallsMs'), group('Start-up', 'startupMs')]
  const ends = groups.flatMap(({ marks }) => marks.flatMap(({ thin }) => thin ?? []))
  const [least, most] = [Math.max(1, Math.min(...ends)), Math.max(1, ...ends)]
  const isLog = most / least > 20
  const scale = isLog ? scaleLog([least, most], PLOT_RANGE).nice() : scaleLinear([0, most], PLOT_RANGE).nice(5)
  const ticks = scale.ticks(isLog ? 10 : 5).filter((value) => !isLog || /^10*$/.test(String(value)))
  return drawRows({
    name: 'latency',
    title: labelled('Latency', summary),
    subtitle: `Dot: median. Thick line: the middle half. Thin: 5th to 95th percentile.${isLog ? ' Logarithmic axis.' : ''}`,
    scale: (ms) => scale(isLog ? Math.max(ms, 0.5) : ms),
    ticks: ticks.map((value) => ({ value, label: value < 1000 ? `${value} ms` : `${value / 1000} s` })),
    groups,
  })
}

function markOf(label: string, colour: number, { n, median, p5, p25, p75, p95 }: Description): Mark[] {
  if (median === null || p5 === null || p25 === null || p75 === null || p95 === null) return []
  const text = `${formatMs(median)}, p95 ${formatMs(p95)}, n = ${formatCount(n)}`
  return [
    { label, colour, point: median, thin: [p5, p95], thick: [p25, p75], text, trials: { arm: label, sort: 'time' } },
  ]
}
