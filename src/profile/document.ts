import { groups, max, sum } from 'd3-array'
import { sentences } from '../analysis/wording.ts'
import {
  type Column,
  type Document,
  figures,
  heading,
  note,
  type Part,
  paragraph,
  table,
  words,
} from '../report/document.ts'
import { toolChangeParts } from '../report/sections/tool-changes.ts'
import { excerpt, formatChange, formatCount, formatMs, formatPercent, plural, UNKNOWN } from '../system/text/format.ts'
import type { AgentChange, Growth } from './against.ts'
import { findingParts, isError, listParts } from './findings-text.ts'
import type { AgentProfile, Finding, Profile, ServerProfile } from './profile.ts'
import { skillLeads, skillSection } from './skills.ts'

/** A Markdown file that begins with one of these may be replaced. */
export const TITLES = {
  profile: 'What the servers cost the model',
  growth: 'What has changed for the model',
  variant: 'What the variant changes for the model',
}

/** One server, as one agent has it. */
type View = ServerProfile & { agent: string; defers: boolean }

const MOST_TOOLS = 15
const MOST_BREAKS = 20

export function describeProfile(profile: Profile, { all }: { all?: boolean }): Document {
  const { agents, notes } = profile
  const views = agents.flatMap(({ name, servers, defers }) =>
    servers.map((server) => ({ ...server, agent: name, defers })),
  )
  const served = agents.filter(({ servers }) => servers.length > 0)
  const { errors, rest } = findingParts(agents, all)
  const byServer = groups(views, ({ name }) => name)
  const most = all ? Number.POSITIVE_INFINITY : MOST_TOOLS
  const isBrief = byServer.length > 1 && !all
  return {
    title: TITLES.profile,
    opening: [
      ...served.map((agent): Part => ({ kind: 'lead', text: leadOf(agent, profile) })),
      ...skillLeads(profile),
      ...(byServer.length > 1 ? serverTable(views, agents.length > 1) : []),
      ...errors,
      ...costTable(served.filter((agent) => !isEmptied(agent))),
      note(
        sentences(describeCounting(profile), served.length > 0 && describePrices(agents), ...agents.map(describeRest)),
      ),
      { kind: 'warnings', items: notes },
      ...rest,
      ...(isBrief ? [note("--all lists each server's tools, and --server NAME profiles one alone.")] : []),
    ],
    sections: byServer
      .map(([title, same]) => ({
        title,
        parts: [...(isBrief ? [] : serverParts(same, most)), ...callParts(same), ...stderrParts(same, !isBrief)],
      }))
      .filter(({ parts }) => parts.length > 0)
      .concat(skillSection(profile)),
  }
}

/** Its servers list tools, and it took none. That is no saving. */
const isEmptied = ({ servers }: AgentProfile): boolean =>
  servers.every(({ tools }) => tools.length === 0) && servers.some(({ findings }) => findings.some(isError))

function serverTable(views: View[], namesAgents: boolean): Part[] {
  const count = (level: Finding['level']) => (view: View) =>
    formatCount(new Set(view.findings.flatMap((one) => (one.level === level ? one.message : []))).size)
  return table(views, [
    words('Server', ({ name }) => name),
    words('Agent', ({ agent }) => (namesAgents ? agent : '')),
    figures('Tools', ({ tools }) => formatCount(tools.length)),
    figures('Tokens', ({ tokens }) => formatCount(tokens)),
    figures('Errors', count('error')),
    figures('Warnings', count('warning')),
    words('Dearest tool', ({ tools: [tool] }) =>
      tool ? `${excerpt(tool.name, 22)} (${formatCount(tool.tokens)})` : '',
    ),
  ])
}

const FAULTS_OF_A_PROCESS = ['crash', 'restart', 'unanswered', 'stray-output']

/** All that was kept of a server that failed, and the very end of another's if `always`. */
function stderrParts(views: View[], always: boolean): Part[] {
  const troubled = views.find(({ findings }) => findings.some(({ kind }) => FAULTS_OF_A_PROCESS.includes(kind)))
  const { stderr = '' } = troubled ?? (always ? views[0] : undefined) ?? {}
  if (stderr === '') return []
  const lines = stderr.split('\n').slice(troubled ? 0 : -3)
  const text = lines
    .map((line) => excerpt(line, 200))
    .filter(Boolean)
    .join('\n')
  return [heading('The end of its standard error'), { kind: 'excerpt', text }]
}

function leadOf(agent: AgentProfile, { isEstimate }: Profile): string {
  const { name, version, tokens, servers, defers } = agent
  if (isEmptied(agent)) return `No tool reaches the model on ${[name, version].filter(Boolean).join(' ')}.`
  const subject = servers.length === 1 ? `${servers[0]?.name} adds` : `${plural(servers.length, 'server')} add`
  const lookUps = defers ? ' The model reads a definition only when it looks the tool up.' : ''
  return `${subject} ${isEstimate ? 'about ' : ''}${plural(tokens, 'token')} to every request of ${[name, version].filter(Boolean).join(' ')}.${lookUps}`
}

function costTable(agents: AgentProfile[]): Part[] {
  const rows = agents.flatMap((agent) => [
    { agent, mode: agent.defers ? 'looked up' : 'directly', tokens: agent.tokens },
    ...(agent.tokensWithToolSearch === null
      ? []
      : [{ agent, mode: 'by tool search', tokens: agent.tokensWithToolSearch }]),
  ])
  const range = ({ undercount }: AgentProfile, value: number | null, format: (value: number) => string): string =>
    value === null ? UNKNOWN : [...new Set((undercount ?? [1]).map((factor) => format(value * factor)))].join('–')
  const thousand = (usd: number | null, { agent, tokens }: (typeof rows)[number]): string =>
    range(agent, usd && (1000 * usd * tokens) / agent.tokens, (value) => `$${value.toFixed(2)}`)
  return table(rows, [
    words('Agent', ({ agent }) => (agents.length > 1 ? agent.name : '')),
    words('Tools loaded', ({ mode }) => mode),
    figures('Tokens', ({ tokens }) => formatCount(tokens)),
    figures('Of context', ({ agent, tokens }) =>
      range(agent, agent.contextWindow && tokens / agent.contextWindow, formatPercent),
    ),
    figures('1,000 requests', (row) => thousand(row.agent.costUsd, row)),
    figures('If cached', (row) => thousand(row.agent.cachedCostUsd, row)),
  ])
}

function describeCounting({ counting, isEstimate }: Profile): string {
  return isEstimate
    ? "Counts are offline estimates from the agent's real request, with the o200k vocabulary. A provider's own count differs: --count provider asks Anthropic."
    : `Counts are from ${counting}. A tool's is split into description and schema by an estimate.`
}

function describePrices(agents: AgentProfile[]): string {
  const models = [...new Map(agents.map((agent) => [agent.model, agent])).values()].map(
    ({ model, contextWindow, costUsd }) =>
      costUsd === null
        ? `${model}, which are unknown`
        : `${model}${contextWindow ? ` (${formatCount(contextWindow)} tokens)` : ''}`,
  )
  return sentences(
    `Context and list prices are those of ${models.join(' and ')}.`,
    agents.some(({ undercount }) => undercount) &&
      'Claude counts a fifth to a half more tokens, which the ranges allow for.',
  )
}

function describeRest({ name, tokens, servers, defers }: AgentProfile): string {
  const rest = tokens - sum(servers, (server) => server.tokens)
  return defers || rest <= 0
    ? ''
    : `${name} itself adds ${formatCount(rest)} of these tokens, around instructions and in tools for resources.`
}

function serverParts(views: View[], most: number): Part[] {
  if (views.every(({ tokens, findings }) => tokens === 0 && findings.some(isError))) return []
  const isAlone = views.length === 1
  const facts = views.map(({ agent, version, tools, tokens, protocol, startupMs, handshake }) =>
    sentences(
      `${isAlone ? version : agent}: ${plural(tools.length, 'tool')}, ${plural(tokens, 'token')}, protocol ${protocol ?? UNKNOWN}, ready in ${formatMs(startupMs)}.`,
      handshake !== undefined &&
        `The agent begins with ${handshake.first}, and offers ${handshake.offers.join(', ') || 'no capability'}.`,
    ),
  )
  return [isAlone ? paragraph(facts.join()) : { kind: 'list', items: facts }, ...toolTable(views, most)]
}

function toolTable(views: View[], most: number): Part[] {
  const entries = views.map(({ tools, instructions: { tokens } }) => {
    const own = tokens > 0 ? [{ name: '(instructions)', tokens, descriptionTokens: null, schemaTokens: null }] : []
    return new Map([...own, ...tools].map((entry) => [entry.name, entry]))
  })
  const dearest = (name: string): number => max(entries, (byName) => byName.get(name)?.tokens) ?? 0
  const names = [...new Set(entries.flatMap((byName) => [...byName.keys()]))].sort((x, y) => dearest(y) - dearest(x))
  const rest = names.slice(most)
  const rows = [...names.slice(0, most).map((name) => [name]), ...(rest.length > 0 ? [rest] : [])]
  const column = (
    title: string,
    index: number,
    part: 'tokens' | 'descriptionTokens' | 'schemaTokens',
  ): Column<string[]> =>
    figures(title, (row) => {
      const counts = row.flatMap((name) => entries[index]?.get(name)?.[part] ?? [])
      return counts.length === 0 ? UNKNOWN : formatCount(sum(counts))
    })
  return table(rows, [
    words('Tool', (row) => (row === rest ? `${formatCount(rest.length)} more (--all lists them)` : row.join())),
    ...(views.length > 1
      ? views.map(({ agent }, index) => column(agent, index, 'tokens'))
      : [
          column('Tokens', 0, 'tokens'),
          column('Description', 0, 'descriptionTokens'),
          column('Schema', 0, 'schemaTokens'),
        ]),
  ])
}

function callParts(views: View[]): Part[] {
  const calls = views.flatMap(({ agent, calls }) =>
    calls.map((call, index) => ({
      ...call,
      agent: views.length > 1 ? agent : '',
      label: `${index + 1}. ${call.tool}`,
    })),
  )
  if (calls.length === 0) return []
  return [
    heading('Results of the sample calls'),
    note(
      sentences(
        'Tokens sent are those of all that a result holds, its text and its structured content alike.',
        views.some(({ defers }) => defers) &&
          'A model that calls tools from code is shown what its code prints. Here that is the content of each result.',
      ),
    ),
    ...table(calls, [
      words('Call', ({ label }) => label),
      words('Agent', ({ agent }) => agent),
      figures('Bytes sent', ({ sent }) => formatCount(sent?.bytes ?? null)),
      figures('Tokens sent', ({ sent }) => formatCount(sent?.tokens ?? null)),
      figures('Tokens shown', ({ shown }) => formatCount(shown.tokens)),
    ]),
    {
      kind: 'list',
      items: calls.flatMap(({ agent, label, findings }) =>
        findings.map((finding) => `Call ${label}${agent && ` on ${agent}`}: ${finding}`),
      ),
    },
  ]
}

/** The pull-request check. */
export function describeGrowth(changes: AgentChange[], profile: Profile, limit: Growth | null, all = false): Document {
  const breaks = changes.flatMap(({ name: agent, breaking }) => breaking.map((one) => ({ ...one, agent })))
  const leads = changes.map(({ name, before, after, isWithinLimit, breaking }): Part => {
    if (profile.agents.some((agent) => agent.name === name && isEmptied(agent)))
      return { kind: 'lead', text: `On ${name}, no tool reaches the model.` }
    const share =
      before > 0 && after !== before
        ? `, ${after > before ? '+' : '−'}${formatPercent(Math.abs(after - before) / before)}`
        : ''
    const what = profile.agents.some((agent) => agent.name === name && agent.defers)
      ? 'the definitions that the model can look up'
      : 'every request'
    const verdict =
      isWithinLimit === null || (isWithinLimit && breaking.length > 0)
        ? ''
        : ` That is ${isWithinLimit ? 'within' : 'over'} the limit of ${limit?.text}.`
    return {
      kind: 'lead',
      text: `On ${name}, the servers' part of ${what} went from ${formatCount(before)} to ${plural(after, 'token')} (${formatChange(after - before)}${share}).${verdict}`,
    }
  })
  return {
    title: TITLES.growth,
    opening: [
      ...listParts('Breaking changes', breaks, profile.agents, all ? Number.POSITIVE_INFINITY : MOST_BREAKS),
      ...(breaks.length > 0 ? [note('If these are meant, --allow-breaking lets them pass.')] : []),
      ...findingParts(profile.agents, all).errors,
      ...leads,
      { kind: 'warnings', items: [...new Set(changes.flatMap(({ warnings }) => warnings))] },
      note(describeCounting(profile)),
    ],
    sections: changes.map((change) => ({ title: `Tools on ${change.name}`, parts: changeParts(change) })),
  }
}

function changeParts({ name, before, after, changes }: AgentChange): Part[] {
  const rest = after - before - sum(changes, ({ tokens }) => tokens)
  const elsewhere = `${formatChange(rest)} of the change is in no tool of the servers. ${name} adds tools of its own once a server offers resources, and words of its own around instructions.`
  return [
    ...(changes.length === 0 ? [paragraph('No tool has changed.')] : toolChangeParts(changes, '--json has them all.')),
    ...(rest === 0 ? [] : [paragraph(elsewhere)]),
  ]
}
