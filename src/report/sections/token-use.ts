import { sum } from 'd3-array'
import type { Summary } from '../../analysis/summary.ts'
import type { ArmTokenUse, ToolUse } from '../../analysis/token-use.ts'
import { sentences } from '../../analysis/wording.ts'
import { formatChange, formatCount, formatMs, formatPercent, plural } from '../../system/text/format.ts'
import { figures, fold, heading, note, type Part, paragraph, type Section, table, words } from '../document.ts'
import { toolChangeParts } from './tool-changes.ts'

const MOST_TOOLS = 10

const METHOD =
  "These are means per trial. Each request repeats the definitions and all earlier calls, so a text counts once for each request that carries it. The split is an estimate with the o200k vocabulary. What is left over is the agent's own prompt and tools, the task and the model's words"

/** With one arm under test there is nothing to compare, and this is what the run has to say. */
function soleArm({ tokenUse, arms }: Summary): ArmTokenUse | undefined {
  return arms.filter(({ underTest }) => underTest).length === 1 ? tokenUse[0] : undefined
}

/** One sentence for a run with one arm under test; empty for any other. */
export function describeTokenUse(summary: Summary): string {
  const use = soleArm(summary)
  if (!use) return ''
  const share = (tokens: number): string => formatPercent(tokens / use.totalTokens)
  const [dearest] = use.tools
  const [slowest] = slowestFirst(use)
  const andWho = slowest === dearest ? ' and' : `, and ${slowest?.tool}`
  return sentences(
    `A trial took ${summary.scripted ? 'about ' : ''}${plural(Math.round(use.totalTokens), 'token')}: about ${share(use.definitions)} for the tools' definitions, ${share(use.results)} for results and ${share(use.arguments)} for arguments.`,
    dearest && `${dearest.tool} cost the most${slowest ? `${andWho} took the most time` : ''}.`,
  )
}

export function tokenUseOpening(summary: Summary): Part[] {
  const use = soleArm(summary)
  return use ? [heading('Where the tokens and the time went'), ...toolTable(use), methodNote(summary)] : []
}

export function tokenUseSection(summary: Summary): Section[] {
  const { tokenUse } = summary
  if (tokenUse.length === 0 || soleArm(summary)) return []
  const parts = [
    ...table(tokenUse, [
      words('Arm', ({ arm }) => arm),
      figures('Requests', ({ requests }) => requests.toFixed(1)),
      figures('Definitions', (use) => formatCount(use.definitions)),
      figures('Results', (use) => formatCount(use.results)),
      figures('Arguments', (use) => formatCount(use.arguments)),
      figures('The rest', (use) => formatCount(restOf(use))),
      figures(
        'Total',
        (use) => formatCount(use.totalTokens),
        ({ arm }) => ({ arm, sort: 'tokens' }),
      ),
    ]),
    methodNote(summary),
    ...tokenUse.flatMap((use) => fold(`By tool, on ${use.arm}`, toolTable(use))),
  ]
  return [{ title: 'Where the tokens went', parts }]
}

export function catalogChangeSection({ catalogChanges }: Summary): Section[] {
  const parts = catalogChanges.flatMap(({ from, to, changes }) => [
    heading(`From ${from} to ${to}`),
    paragraph(
      `The definitions differ by about ${formatChange(sum(changes, ({ tokens }) => tokens))} tokens a request, when all are loaded.`,
    ),
    ...toolChangeParts(changes, 'summary.json has them all.'),
  ])
  return parts.length === 0 ? [] : [{ title: 'How the tools differ', parts }]
}

const slowestFirst = ({ tools }: ArmTokenUse): ToolUse[] => tools.filter(({ ms }) => ms > 0).sort((x, y) => y.ms - x.ms)

function restOf(use: ArmTokenUse): number {
  return use.totalTokens - use.definitions - use.results - use.arguments
}

function methodNote({ scripted }: Summary): Part {
  return note(
    `${METHOD}${scripted ? '' : ', and the error of the estimate'}. A tool's time is the total that its calls took at the server.`,
  )
}

function toolTable(use: ArmTokenUse): Part[] {
  // A slow tool may well be a cheap one.
  const slowest = slowestFirst(use).slice(0, 3)
  const shown = use.tools.filter((tool, index) => index < MOST_TOOLS || slowest.includes(tool))
  const others = use.tools.filter((tool) => !shown.includes(tool))
  const rows: [name: string, tools: ToolUse[]][] = shown.map((tool) => [tool.tool, [tool]])
  if (others.length > 0) rows.push([plural(others.length, 'other tool'), others])
  const column = (
    title: string,
    part: Exclude<keyof ToolUse, 'tool'>,
    format: (value: number) => string = formatCount,
  ) =>
    figures<(typeof rows)[number]>(title, ([, tools]) => {
      const total = sum(tools, (tool) => tool[part])
      return total === 0 ? '' : format(total)
    })
  return table(rows, [
    words(
      'Tool',
      ([name]) => name,
      ([name, [first]]) =>
        first?.tool === name && first.calls > 0 ? { arm: use.arm, tool: name, sort: 'tokens' } : undefined,
    ),
    column('Definition', 'definitions'),
    column('Results', 'results'),
    column('Arguments', 'arguments'),
    column('Tokens', 'tokens'),
    column('Share', 'tokens', (tokens) => formatPercent(tokens / use.totalTokens)),
    column('Calls', 'calls', (calls) => String(Number(calls.toPrecision(2)))),
    column('Time', 'ms', formatMs),
  ])
}
