import type { ArmSummary } from '../../analysis/arms.ts'
import type { Crossover, Gap } from '../../analysis/crossover.ts'
import type { Summary } from '../../analysis/summary.ts'
import { mishapsOf, sentences } from '../../analysis/wording.ts'
import type { Description } from '../../system/describe.ts'
import { formatCount, formatMs, withInterval } from '../../system/text/format.ts'
import { toolLabel } from '../../tools/mcp/surface.ts'
import { latencyChart } from '../charts/latency.ts'
import { chartPart, figures, heading, note, paragraph, type Section, table, words } from '../document.ts'
import { armTrials } from './arms.ts'

const CROSSOVER =
  'One arm may start sooner while the other is faster per call. The crossover is the number of calls at which they have taken equally long.'

export function latencySection(summary: Summary): Section {
  const { arms, crossovers, scripted } = summary
  const label = (tool: ArmSummary['tools'][number]): string => toolLabel(tool, summary.experiment)
  const tools = [...new Set(arms.flatMap((arm) => arm.tools.map(label)))].sort()
  const byTool = table(tools, [
    words('Tool', (tool) => tool),
    ...arms.map((arm) =>
      figures<string>(
        arm.name,
        (name) => {
          const latency = arm.tools.find((tool) => label(tool) === name)?.latencyMs
          return latency ? `${medianAndP95(latency)} (n=${formatCount(latency.n)})` : ''
        },
        (tool) => ({ arm: arm.name, tool, sort: 'time' }),
      ),
    ),
  ])
  const has = (name: keyof ArmSummary['latency']): boolean => arms.some(({ latency }) => latency[name].n > 0)
  const parts = [
    ...chartPart(latencyChart(summary)),
    ...table(arms, [
      words('Arm', ({ name }) => name, armTrials('time')),
      figures('Start-up', ({ latency }) => medianAndP95(latency.startupMs)),
      figures('Cold start', ({ latency }) => medianAndP95(latency.coldStartMs)),
      figures('MCP calls', ({ latency }) => medianAndP95(latency.mcpCallsMs)),
      figures('All calls', ({ latency }) => medianAndP95(latency.allCallsMs)),
      figures('Added delay', ({ delayMs }) => (delayMs > 0 ? formatMs(delayMs) : '')),
      words('Trouble', mishapsOf),
    ]),
    note(
      sentences(
        'Each figure is the median / p95 over all the tasks that the arm ran. No verdict rests on them.',
        summary.caveats.callTimes ??
          'MCP calls are timed between the agent and the server. "All calls" are timed as the agent saw them.',
        has('startupMs') && 'Start-up is the time from starting the agent until it is ready.',
        has('coldStartMs') &&
          'Cold start is how much longer a trial’s first MCP call took than the median of its others.',
      ),
    ),
    ...(tools.length > 0 ? [heading('MCP calls by tool (median / p95)'), ...byTool] : []),
    ...(crossovers.length > 0
      ? [heading('Crossover'), note(CROSSOVER), ...crossovers.map(describeCrossover).map(paragraph)]
      : []),
  ]
  return { title: scripted ? 'Latency (scripted)' : 'Latency', parts }
}

function medianAndP95({ n, median, p95 }: Description): string {
  return n === 0 ? formatMs(null) : `${formatMs(median)} / ${formatMs(p95)}`
}

function describeCrossover({ a, b, startMs, perCallMs, fasterPerCall, calls, reason }: Crossover): string {
  const gap = (value: Gap): string => withInterval(value.mean, value, formatMs)
  const gaps =
    startMs &&
    perCallMs &&
    `${a} − ${b}: ${gap(startMs)} for start-up and the first call, then ${gap(perCallMs)} a call.`
  if (calls === null) return sentences(`No crossover is given for ${a} and ${b}.`, reason, gaps)
  const other = fasterPerCall === a ? b : a
  const claim =
    calls.estimate > 1
      ? `${fasterPerCall} overtakes ${other} at about ${formatCount(calls.estimate)} MCP calls a trial (${formatCount(calls.low)} to ${formatCount(calls.high)}).`
      : `${fasterPerCall} is faster per call, and ${calls.high > 1 ? `ahead by call ${formatCount(calls.high)} at the latest` : `ahead from the first, so ${other} never overtakes it`}.`
  return sentences(claim, gaps, calls.high > 1 && 'That assumes calls like those measured.')
}
